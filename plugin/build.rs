//! Keeps the library loaded once a host has opened it. Its tables, half a megabyte, are built once and
//! never freed, so each unloading would leak them.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
    println!("cargo::rerun-if-changed=build.rs");
}

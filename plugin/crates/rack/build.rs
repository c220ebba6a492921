//! Has cargo notice presets that are added to the embedded folder.

fn main() {
    println!("cargo::rerun-if-changed=../../presets");
}

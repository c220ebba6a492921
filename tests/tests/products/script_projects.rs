//! `consort new`: projects that build with one command, away from the checkout, and what their authors
//! are told when they fail.

use std::fs;
#[cfg(unix)]
use std::process::Command;

#[cfg(unix)]
use consort_measure::{peak, scripts::example};

use crate::support::*;

/// Makes a project, does as it says, and holds its sound to the example's. Then `mistake` takes the place
/// of `line` in its source. Returns what a render says of that.
#[cfg(unix)]
fn follow_the_steps(
    lang: &str,
    begins_as: &str,
    source: &str,
    (line, mistake): (&str, &str),
) -> Option<String> {
    let (path, desk) = (optional("CONSORT_WASM_PATH")?, Desk::new());
    let made = desk.consort(&["new", "my songs/Né/my-synth", "--lang", lang]);
    let [.., build, play] = made.stdout.lines().collect::<Vec<_>>()[..] else {
        panic!("{}", made.stderr)
    };
    let folder = desk.path("my songs/Né/my-synth");
    let module = folder.join(play.strip_prefix("consort play --load ").unwrap());
    let build = || {
        let mut shell = Command::new("sh");
        shell
            .args(["-c", build])
            .current_dir(&folder)
            .env("PATH", &path)
            .env_remove("CARGO_TARGET_DIR")
            .env_remove("RUSTC");
        let built = outcome(&mut shell);
        assert!(built.status == 0 && !built.stderr.contains("warning"), "{}", built.stderr);
    };
    build();
    let sound = desk.render(&["--load", module.to_str()?]);
    assert!(peak(&read_wav(&sound).1[0]) > 0.1);
    assert!(sound == desk.render(&["--load", example(begins_as)?.to_str()?]));

    let text = fs::read_to_string(folder.join(source)).unwrap();
    fs::write(folder.join(source), text.replacen(line, mistake, 1)).unwrap();
    build();
    let failed = desk.consort(&["render", "--load", module.to_str()?, "-o", "out.wav"]);
    assert_eq!(failed.status, 1);
    Some(failed.stderr)
}

#[test]
#[cfg(unix)]
fn a_project_in_rust_sounds_at_once_and_a_panic_gives_its_line() {
    let mistake = ("let level = ", "assert!(key < 0.0, \"too high: {key}\"); let level = ");
    if let Some(said) = follow_the_steps("rust", "epiano", "src/lib.rs", mistake) {
        assert!(
            said.contains("my_synth.wasm: it panicked at src/lib.rs:")
                && said.contains("too high: "),
            "{said}"
        );
    }
}

#[test]
#[cfg(unix)]
fn a_project_in_assemblyscript_sounds_at_once_and_a_throw_gives_its_line() {
    let mistake = (
        "start(): void {",
        "start(): void { console.log(`key ${this.key} ♪`); if (this.key > 0) throw new Error(\"snapped\");",
    );
    if let Some(said) = follow_the_steps("assemblyscript", "pluck", "src/index.ts", mistake) {
        assert!(
            said.contains("my-synth.wasm: it threw at src/index.ts:")
                && said.contains(": snapped")
                && said.contains(" ♪\n"),
            "{said}"
        );
    }
}

#[test]
fn a_project_never_replaces_files_and_a_bad_name_or_example_is_wrong_usage() {
    let desk = Desk::new();
    assert_eq!(desk.consort(&["new", "mine", "--lang", "rust", "--example", "drone"]).status, 0);
    let source = fs::read_to_string(desk.path("mine/src/lib.rs")).unwrap();
    assert!(source.contains("export!(Drone)"));
    assert_eq!(desk.consort(&["new", "mine", "--lang", "rust"]).status, 1);
    assert_eq!(fs::read_to_string(desk.path("mine/src/lib.rs")).unwrap(), source);
    for name in ["a\"b", "$(x)", "9lives", "."] {
        assert_eq!(desk.consort(&["new", name, "--lang", "assemblyscript"]).status, 2, "{name}");
    }
    let unknown = desk.consort(&["new", "other", "--lang", "rust", "--example", "hum"]);
    assert!(unknown.status == 2 && unknown.stderr.contains("drone, epiano, granular"));
}

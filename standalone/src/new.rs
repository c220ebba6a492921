//! `consort new`: a project for a script. The program carries the kits' source and writes it into the
//! project, which therefore needs no checkout and never drifts from the Consort that made it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use include_dir::{Dir, include_dir};
use toml::{Table, Value};

use crate::Usage;

const ROOT_MANIFEST: &str = include_str!("../../Cargo.toml");
/// It holds a project to the versions that Consort is tested with.
const LOCK: &str = include_str!("../../Cargo.lock");
/// Each with its folder's name, its manifest and its source.
static CRATES: [(&str, &str, Dir<'_>); 3] = [
    (
        "dsp",
        include_str!("../../plugin/crates/dsp/Cargo.toml"),
        include_dir!("$CARGO_MANIFEST_DIR/../plugin/crates/dsp/src"),
    ),
    (
        "core",
        include_str!("../../plugin/crates/core/Cargo.toml"),
        include_dir!("$CARGO_MANIFEST_DIR/../plugin/crates/core/src"),
    ),
    (
        "kit",
        include_str!("../../plugin/crates/kit/Cargo.toml"),
        include_dir!("$CARGO_MANIFEST_DIR/../plugin/crates/kit/src"),
    ),
];
const DSP_BUILD_SCRIPT: &str = include_str!("../../plugin/crates/dsp/build.rs");
static RUST_EXAMPLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../plugin/crates/kit/examples");

const PACKAGE: &str = include_str!("../../plugin/assemblyscript/package.json");
const ASCONFIG: &str = include_str!("../../plugin/assemblyscript/asconfig.json");
static ASSEMBLYSCRIPT_KIT: Dir<'_> =
    include_dir!("$CARGO_MANIFEST_DIR/../plugin/assemblyscript/kit");
static ASSEMBLYSCRIPT_EXAMPLES: Dir<'_> =
    include_dir!("$CARGO_MANIFEST_DIR/../plugin/assemblyscript/examples");

const WASM: &str = "wasm32-unknown-unknown";

/// Makes a project for a script of your own.
#[derive(clap::Parser, Clone, Debug)]
pub struct Args {
    /// The folder to make. Its name is the script's.
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// The language.
    #[arg(long)]
    lang: Language,
    /// What to begin with. In Rust: epiano (the default), granular or drone. In AssemblyScript: pluck (the
    /// default), sequencer or hum.
    #[arg(long, value_name = "NAME")]
    example: Option<String>,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Language {
    Rust,
    #[value(name = "assemblyscript")]
    AssemblyScript,
}

struct Project {
    files: Vec<(PathBuf, String)>,
    /// What its compiler needs, once.
    setup: String,
    /// The command that builds it, and the module that this makes.
    build: &'static str,
    module: String,
}

/// Runs the command.
pub fn run(Args { folder, lang, example }: &Args) -> Result<()> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    if !name.starts_with(|first: char| first.is_ascii_alphabetic())
        || !name.chars().all(is_plain)
        || name.starts_with("consort")
    {
        bail!(Usage(format!(
            "`{}` can't name a script; use letters, digits, - and _, and begin with a letter but not with `consort`",
            name.escape_debug()
        )));
    }
    let Project { mut files, setup, build, module } = match lang {
        Language::Rust => {
            in_rust(&name, find(&RUST_EXAMPLES, example.as_deref().unwrap_or("epiano"))?)?
        }
        Language::AssemblyScript => in_assemblyscript(
            &name,
            find(&ASSEMBLYSCRIPT_EXAMPLES, example.as_deref().unwrap_or("pluck"))?,
        )?,
    };
    let steps = format!("{setup}{build}\nconsort play --load {module}");
    let readme = format!(
        "# {name}\n\nA script for Consort.\n\n```sh\n{steps}\n```\n\n\
         In a DAW, set a layer to Script and open the same file. Each build is then heard at once.\n\n\
         `kit` is Consort's own source, under the MIT or Apache-2.0 licence.\n"
    );
    files.push(("README.md".into(), readme));

    // Only once it has been made is it certain which folder a path with `..` in it leads to.
    let was_there = folder.exists();
    fs::create_dir_all(folder).with_context(|| format!("can't write {}", folder.display()))?;
    if folder
        .read_dir()
        .with_context(|| format!("can't use {}", folder.display()))?
        .next()
        .is_some()
    {
        bail!("{} isn't empty; choose another name", folder.display());
    }
    for (path, text) in files {
        let path = folder.join(path);
        let written = fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, text));
        written
            .inspect_err(|_| take_back(folder, was_there))
            .with_context(|| format!("can't write {}", path.display()))?;
    }
    println!("Made {}. In that folder:\n\n{steps}", folder.display());
    Ok(())
}

/// Half a project would be in the way of the next try. The folder held nothing else.
fn take_back(folder: &Path, was_there: bool) {
    for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    }
    if !was_there {
        _ = fs::remove_dir(folder);
    }
}

fn find(examples: &Dir<'static>, wanted: &str) -> Result<String, Usage> {
    let name = |file: &include_dir::File<'_>| file.path().with_extension("").display().to_string();
    let found =
        examples.files().find(|file| name(file) == wanted).and_then(|file| file.contents_utf8());
    found.map(str::to_owned).ok_or_else(|| {
        let names: Vec<_> = examples.files().map(name).collect();
        Usage(format!(
            "there is no example `{}` in that language; there are {}",
            wanted.escape_debug(),
            names.join(", ")
        ))
    })
}

/// All the files of `source`, as if that lay at `place`.
fn under(place: &Path, source: &Dir<'_>) -> Vec<(PathBuf, String)> {
    let own = source.files().map(|file| {
        (place.join(file.path()), String::from_utf8_lossy(file.contents()).into_owned())
    });
    own.chain(source.dirs().flat_map(|inner| under(place, inner))).collect()
}

fn in_rust(name: &str, source: String) -> Result<Project> {
    let root: Table = ROOT_MANIFEST.parse()?;
    let mut profiles =
        Table::from_iter([("release".to_owned(), root["profile"]["script"].clone())]);
    profiles["release"].as_table_mut().map(|profile| profile.remove("inherits"));
    let manifest = format!(
        "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\npublish = false\n\n\
         [lib]\ncrate-type = [\"cdylib\"]\n\n[dependencies]\nconsort-kit = {{ path = \"kit/kit\" }}\n\n[workspace]\n\n{}",
        Table::from_iter([("profile".to_owned(), profiles.into())])
    );
    let config = format!(
        "[build]\ntarget = \"{WASM}\"\n\n# Without this, kernels run as their scalar twins, with the same samples.\n\
         [target.{WASM}]\nrustflags = [\"-C\", \"target-feature=+simd128\"]\n"
    );
    let mut files = vec![
        ("Cargo.toml".into(), manifest),
        ("Cargo.lock".into(), LOCK.to_owned()),
        (".cargo/config.toml".into(), config),
        (".gitignore".into(), "/target\n".to_owned()),
        ("src/lib.rs".into(), source),
        ("kit/dsp/build.rs".into(), DSP_BUILD_SCRIPT.to_owned()),
    ];
    for (folder, manifest, source) in &CRATES {
        let (folder, mut manifest) = (Path::new("kit").join(folder), manifest.parse::<Table>()?);
        manifest.retain(|key, _| !["dev-dependencies", "example", "lints"].contains(&key));
        stand_alone(&mut manifest, &root["workspace"], "");
        files.extend(under(&folder.join("src"), source));
        files.push((folder.join("Cargo.toml"), manifest.to_string()));
    }
    Ok(Project {
        files,
        // Naming the target in a rust-toolchain.toml would have rustup update the user's whole toolchain.
        setup: format!("rustup target add {WASM}\n"),
        build: "cargo build --release",
        module: format!("target/{WASM}/release/{}.wasm", name.replace('-', "_")),
    })
}

/// Fills in what a manifest's table of this `name` inherits from Consort's workspace.
fn stand_alone(table: &mut Table, workspace: &Value, name: &str) {
    for (key, value) in table.iter_mut() {
        if value.get("workspace").is_some() {
            *value = workspace[if name == "package" { name } else { "dependencies" }][key].clone();
            if let Some(Value::String(path)) = value.get_mut("path") {
                *path = path.replace("plugin/crates", "..");
            }
        } else if let Value::Table(inner) = value {
            stand_alone(inner, workspace, key);
        }
    }
}

fn in_assemblyscript(name: &str, source: String) -> Result<Project> {
    let tested: serde_json::Value = serde_json::from_str(PACKAGE)?;
    let module = format!("build/{name}.wasm");
    let package = serde_json::json!({
        "private": true,
        "engines": tested["engines"],
        "scripts": {
            "prebuild": "npm install --prefer-offline --no-audit --no-fund --loglevel=error",
            "build": format!("asc src/index.ts -o {module}"),
        },
        "devDependencies": { "assemblyscript": tested["devDependencies"]["assemblyscript"] },
    });
    let mut files = vec![
        ("package.json".into(), format!("{package:#}\n")),
        ("asconfig.json".into(), ASCONFIG.to_owned()),
        ("tsconfig.json".into(), "{ \"extends\": \"assemblyscript/std/assembly.json\", \"include\": [\"kit\", \"src\"] }\n".to_owned()),
        (".gitignore".into(), "/build\n/node_modules\n".to_owned()),
        ("src/index.ts".into(), source),
    ];
    files.extend(under(Path::new("kit"), &ASSEMBLYSCRIPT_KIT));
    Ok(Project { files, setup: String::new(), build: "npm run build", module })
}

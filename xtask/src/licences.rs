//! The licences of all that a product holds, as one text.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cargo_metadata::MetadataCommand;

use crate::workspace::{Workspace, output};

/// Parts of the names of the files that hold terms.
const MARKS: [&str; 6] = ["licen", "copying", "copyright", "notice", "ofl", "ufl"];
/// It is only a build dependency, but its C is compiled in.
const LUA: &str = "lua-src";

/// Those in a crate's folder and in its subfolders, where fonts keep theirs.
fn terms_in(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        if path.is_dir() && depth > 0 {
            found.extend(terms_in(&path, depth - 1)?);
        } else if path.is_file()
            && MARKS.iter().any(|mark| name.contains(mark))
            && !name.ends_with(".rs")
        {
            found.push(path);
        }
    }
    Ok(found)
}

pub fn of(workspace: &Workspace, products: &[&str], target: &str) -> Result<String> {
    let mut tree = workspace.cargo([
        "tree",
        "--locked",
        "--edges",
        "normal,no-proc-macro",
        "--prefix",
        "none",
    ]);
    let tree = output(
        tree.args(["--target", target]).args(products.iter().flat_map(|name| ["-p", name])),
    )?;
    let inside: BTreeSet<_> = tree.lines().filter_map(|line| line.split(" (").next()).collect();
    let has_lua = inside.iter().any(|name| name.starts_with("mlua "));

    let mut text = String::new();
    for name in ["docs/credits.md", "LICENSE-MIT", "LICENSE-APACHE"] {
        writeln!(text, "{}", fs::read_to_string(workspace.root.join(name))?)?;
    }
    writeln!(
        text,
        "# Libraries\n\nThe source of each is at crates.io, under its name and version.\n"
    )?;
    let mut holders = BTreeMap::<_, Vec<_>>::new();
    for package in MetadataCommand::new().current_dir(&workspace.root).exec()?.packages {
        let name = format!("{} v{}", package.name, package.version);
        if package.source.is_some() && (inside.contains(&*name) || (has_lua && package.name == LUA))
        {
            let about = package.license.iter().chain(&package.authors).chain(&package.repository);
            writeln!(text, "- {name}: {}", about.cloned().collect::<Vec<_>>().join(", "))?;
            for path in terms_in(package.manifest_path.with_file_name("").as_ref(), 1)? {
                let terms = String::from_utf8_lossy(&fs::read(path)?).replace('\r', "");
                holders.entry(terms.trim().to_owned()).or_default().push(name.clone());
            }
        }
    }
    for (terms, names) in holders {
        writeln!(text, "\n# Terms of {}\n\n{terms}", names.join(", "))?;
    }
    Ok(text)
}

//! Building and linting the example scripts.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::node::Node;
use crate::targets;
use crate::workspace::{Workspace, run};

const ASSEMBLYSCRIPT: &str = "plugin/assemblyscript";

/// A warning that only applies to a module's own entry file.
const EXPORTED_CLASS: &str = "235";

fn examples(workspace: &Workspace, kit: &str) -> Result<Vec<PathBuf>> {
    fs::read_dir(workspace.root.join(kit).join("examples"))?
        .map(|entry| Ok(entry?.path()))
        .collect()
}

/// Builds each example into target/scripts, with SIMD and without. Returns the variables by which tests
/// find those, and the compiler.
pub fn build(workspace: &Workspace) -> Result<[(&'static str, OsString); 2]> {
    let (node, out) =
        (Node::in_folder(workspace.root.join(ASSEMBLYSCRIPT))?, workspace.target.join("scripts"));
    fs::create_dir_all(&out)?;
    for (suffix, has_simd) in [("", true), ("-scalar", false)] {
        let module = |source: &Path| {
            out.join(format!("{}{suffix}.wasm", source.file_stem().unwrap_or_default().display()))
        };
        let (mut cargo, built) = targets::build_wasm(workspace, has_simd)?;
        run(cargo.args(["-p", "consort-kit", "--examples", "--profile", "script"]))?;
        for source in examples(workspace, "plugin/crates/kit")? {
            let name = source.with_extension("wasm");
            fs::copy(
                built.join("script/examples").join(name.file_name().unwrap_or_default()),
                module(&source),
            )?;
        }
        for source in examples(workspace, ASSEMBLYSCRIPT)? {
            let flags: &[&str] = if has_simd { &[] } else { &["--disable", "simd"] };
            run(node.tool("asc").arg(&source).args(flags).arg("-o").arg(module(&source)))?;
        }
    }
    Ok([("CONSORT_SCRIPTS", out.into()), ("CONSORT_WASM_PATH", targets::path_for_wasm(workspace)?)])
}

/// AssemblyScript's compiler is its type checker.
pub fn lint(workspace: &Workspace) -> Result<()> {
    let node = Node::in_folder(workspace.root.join(ASSEMBLYSCRIPT))?;
    run(node.tool("eslint").args(["--max-warnings", "0", "."]))?;
    run(node.tool("asc").args(["kit/index.ts", "--noEmit", "--disableWarning", EXPORTED_CLASS]))?;
    examples(workspace, ASSEMBLYSCRIPT)?
        .iter()
        .try_for_each(|source| run(node.tool("asc").arg(source).arg("--noEmit")))
}

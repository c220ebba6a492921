//! Building, testing and linting the page.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::thread;

use anyhow::Result;

use crate::node::Node;
use crate::workspace::{Workspace, copy_all, run};
use crate::{licences, targets};

const SOURCE: &str = "standalone/web";

/// The built page.
pub struct Page<'a> {
    workspace: &'a Workspace,
    pub folder: PathBuf,
}

impl<'a> Page<'a> {
    pub fn build(workspace: &'a Workspace) -> Result<Self> {
        let folder = workspace.fresh_folder("page")?;
        copy_all(&workspace.root.join(SOURCE).join("page"), &folder)?;
        let builds = [(true, "consort-simd.wasm"), (false, "consort-scalar.wasm")].map(
            |(has_simd, name)| {
                anyhow::Ok((targets::build_wasm(workspace, has_simd)?, folder.join(name)))
            },
        );
        // Each ends in a long step on one core.
        thread::scope(|scope| {
            let threads = builds.map(|build| {
                scope.spawn(|| {
                    let ((mut cargo, built), module) = build?;
                    run(cargo.args(["-p", "consort-web", "--profile", "page"]))?;
                    anyhow::Ok(fs::copy(built.join("page/consort_web.wasm"), module)?)
                })
            });
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().expect("it doesn't panic").map(drop))
        })?;
        fs::write(
            folder.join("licences.txt"),
            licences::of(workspace, &["consort-web"], targets::WASM)?,
        )?;
        Ok(Self { workspace, folder })
    }

    /// Lets a command's Node.js programs open it in Chromium.
    pub fn offer_to<'c>(&self, command: &'c mut Command) -> Result<&'c mut Command> {
        Node::in_folder(self.workspace.root.join(SOURCE))?;
        Ok(command.env("CONSORT_PAGE", &self.folder))
    }

    /// One of its test programs.
    pub fn program(&self, name: &str) -> Result<Command> {
        let mut node = self.workspace.command("node");
        self.offer_to(&mut node)?.arg(self.workspace.root.join(SOURCE).join("tests").join(name));
        Ok(node)
    }
}

pub fn lint(workspace: &Workspace) -> Result<()> {
    let node = Node::in_folder(workspace.root.join(SOURCE))?;
    run(node.tool("eslint").args(["--max-warnings", "0", "."]))?;
    run(&mut node.tool("tsc"))
}

//! The npm packages that a folder's package.json names.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::workspace::run;

const SUFFIX: &str = if cfg!(windows) { ".cmd" } else { "" };

pub struct Node(PathBuf);

impl Node {
    /// Installs them, unless that has been done.
    pub fn in_folder(folder: PathBuf) -> Result<Self> {
        let (wanted, receipt) =
            (fs::read(folder.join("package.json"))?, folder.join("node_modules/.installed"));
        if fs::read(&receipt).ok().as_ref() != Some(&wanted) {
            let flags =
                ["install", "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error"];
            run(Command::new(format!("npm{SUFFIX}")).current_dir(&folder).args(flags))?;
            fs::write(receipt, wanted)?;
        }
        Ok(Self(folder))
    }

    /// One of their programs, in that folder.
    pub fn tool(&self, name: &str) -> Command {
        let mut tool = Command::new(self.0.join(format!("node_modules/.bin/{name}{SUFFIX}")));
        tool.current_dir(&self.0);
        tool
    }
}

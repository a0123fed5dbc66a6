//! Finds the user's programs, and never one that a repository supplies.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use protocol::RealPath;

/// Each would make a program load code from a directory that the caller's shell chose.
const WITHHELD_VARIABLES: [&str; 3] = ["PYTHONPATH", "NODE_PATH", "NODE_OPTIONS"];

pub struct Programs {
    untrusted: Vec<PathBuf>,
}

impl Programs {
    /// `untrusted` holds canonical directories: the roots and the working directory.
    pub fn outside(untrusted: Vec<PathBuf>) -> Self {
        Self { untrusted }
    }

    /// A path is judged both as spelled and by where it leads.
    pub fn trusts(&self, path: &Path) -> bool {
        let is_untrusted = |path: &Path| self.untrusted.iter().any(|dir| path.starts_with(dir));
        let mut steps = path.ancestors().filter_map(|step| step.real_path().ok());
        // To ask whether it exists follows its links, and on Windows a repository's can lead to a share.
        path.is_absolute() && !steps.any(|step| is_untrusted(&step)) && path.exists()
    }

    /// `PATH` without its untrusted entries, for programs that start others in turn.
    pub fn search_path(&self) -> OsString {
        let path = env::var_os("PATH").unwrap_or_default();
        env::join_paths(env::split_paths(&path).filter(|dir| self.trusts(dir))).unwrap_or_default()
    }

    pub fn find(&self, name: impl AsRef<OsStr>) -> Option<PathBuf> {
        self.find_all(name).into_iter().next()
    }

    pub(crate) fn find_all(&self, name: impl AsRef<OsStr>) -> Vec<PathBuf> {
        let found = which::which_in_global(name, Some(self.search_path())).into_iter().flatten();
        found.filter(|program| self.trusts(program)).collect()
    }

    /// A command that takes nothing from a repository, by its directory or by a variable.
    pub fn command(&self, program: impl AsRef<OsStr>, empty_dir: &Path) -> Command {
        let mut command = Command::new(program);
        for variable in WITHHELD_VARIABLES {
            command.env_remove(variable);
        }
        command
            .current_dir(empty_dir)
            .env("PWD", empty_dir)
            .env("PATH", self.search_path())
            .stdin(Stdio::null());
        command
    }
}

//! Finds the user's programs, and never one that a repository supplies.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub struct Programs {
    untrusted: Vec<PathBuf>,
}

impl Programs {
    /// `untrusted` holds canonical directories: the roots and the working directory.
    pub fn outside(untrusted: Vec<PathBuf>) -> Self {
        Self { untrusted }
    }

    /// A path is judged both as spelled and by where it leads.
    fn trusts(&self, path: &Path) -> bool {
        let is_untrusted = |path: &Path| self.untrusted.iter().any(|dir| path.starts_with(dir));
        let steps = path.ancestors().filter_map(|step| step.canonicalize().ok());
        path.is_absolute() && path.exists() && !steps.into_iter().any(|step| is_untrusted(&step))
    }

    /// `PATH` without its untrusted entries, for programs that start others in turn.
    pub fn search_path(&self) -> OsString {
        let path = env::var_os("PATH").unwrap_or_default();
        env::join_paths(env::split_paths(&path).filter(|dir| self.trusts(dir))).unwrap_or_default()
    }

    pub fn find(&self, name: impl AsRef<OsStr>) -> Option<PathBuf> {
        which::which_in_global(name, Some(self.search_path())).ok()?.find(|program| self.trusts(program))
    }
}

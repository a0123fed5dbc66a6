//! Which paths a scan covers.

use std::path::PathBuf;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use languages::os::path_of;
use protocol::{Code, Result};

pub struct Scope {
    /// A file or a directory, from the top.
    under: Vec<u8>,
    /// Kept apart, so that neither can undo a pattern of the other.
    exclusions: [(&'static str, Gitignore); 2],
}

impl Scope {
    pub fn new(under: &[u8], by_caller: &[String], by_policy: &[String]) -> Result<Self> {
        let compile = |patterns| compile(patterns).map_err(|error| Code::InvalidArgument.because(error));
        let exclusions =
            [("the pattern", compile(by_caller)?), ("the policy's pattern", compile(by_policy)?)];
        Ok(Self { under: under.into(), exclusions })
    }

    pub fn holds(&self, path: &[u8]) -> bool {
        path_of(path).starts_with(path_of(&self.under))
    }

    /// Whether this file lies above the directory, and a host that starts in the directory loads it.
    pub fn is_loaded_from_above(&self, path: &[u8]) -> bool {
        if self.holds(path) {
            return false;
        }
        let name = String::from_utf8_lossy(path);
        let dirs = name.rsplit_once('/').into_iter().flat_map(|(dirs, _)| dirs.split('/'));
        // A tool's settings lie in the directory that they apply to, or in a hidden one inside it.
        let home = PathBuf::from_iter(dirs.take_while(|dir| !dir.starts_with('.')));
        path_of(&self.under).starts_with(home) && rules::is_loaded_by_host(&name)
    }

    /// Completes the sentence "FILE was not examined: …".
    pub fn exclusion(&self, path: &[u8]) -> Option<String> {
        self.exclusion_as(path, false)
    }

    /// A pattern that ends with a slash matches only a directory.
    pub fn exclusion_as(&self, path: &[u8], is_dir: bool) -> Option<String> {
        let path = Some(path_of(path)).filter(|path| path.is_relative())?;
        self.exclusions.iter().find_map(|(whose, patterns)| {
            let found = patterns.matched_path_or_any_parents(path, is_dir);
            let pattern = found.inner().filter(|_| found.is_ignore())?;
            Some(format!("{whose} `{}` excludes it", pattern.original()))
        })
    }
}

pub fn compile(patterns: &[String]) -> Result<Gitignore, String> {
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false);
    for pattern in patterns {
        // People write `./dist`, which would match nothing.
        let pattern = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(pattern);
        builder.add_line(None, pattern).map_err(|error| format!("{error}. Write it as in `.gitignore`"))?;
    }
    builder.build().map_err(|error| error.to_string())
}

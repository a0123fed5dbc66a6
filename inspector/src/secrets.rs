//! Which file names are secrets.

use std::path::Path;
use std::sync::OnceLock;

use globset::{Glob, GlobSet};
use protocol::inspect::SecretNames;

/// The secret list, compiled at its first use. The supervisor has checked its patterns.
#[derive(Default)]
pub struct Secrets {
    names: SecretNames,
    compiled: OnceLock<[GlobSet; 2]>,
}

impl Secrets {
    pub fn new(names: SecretNames) -> Self {
        Self { names, compiled: OnceLock::new() }
    }

    pub fn matches(&self, path: &[u8]) -> bool {
        let compile = |patterns: &Vec<String>| {
            let globs = patterns.iter().filter_map(|pattern| Glob::new(&pattern.to_lowercase()).ok());
            GlobSet::new(globs).unwrap_or_default()
        };
        let [secret, exempt] =
            self.compiled.get_or_init(|| [&self.names.secret, &self.names.exempt].map(compile));
        let path = String::from_utf8_lossy(path).to_lowercase();
        path.rsplit('/').next().is_some_and(|name| secret.is_match(name) && !exempt.is_match(name))
    }

    pub fn matches_file(&self, file: &Path) -> bool {
        file.file_name().is_some_and(|name| self.matches(name.as_encoded_bytes()))
    }
}

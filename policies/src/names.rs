//! File name patterns.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};
use serde::Deserialize;

/// Globs that match in any letter case, since some filesystems ignore it.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Names {
    patterns: Vec<String>,
    set: GlobSet,
}

impl TryFrom<Vec<String>> for Names {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        // Lowering both sides keeps globset on its literal paths, which need no regex to be compiled.
        let globs = patterns.iter().map(|pattern| GlobBuilder::new(&pattern.to_lowercase()).build());
        Ok(Self { set: GlobSet::new(globs.collect::<Result<Vec<_>, _>>()?)?, patterns })
    }
}

impl Names {
    pub(crate) fn patterns(&self) -> &[String] {
        &self.patterns
    }

    /// Whether a path's last component matches.
    pub fn matches(&self, path: &Path) -> bool {
        path.file_name().is_some_and(|name| self.matches_text(&name.to_string_lossy()))
    }

    pub fn matches_text(&self, text: &str) -> bool {
        !self.set.is_empty() && self.set.is_match(text.to_lowercase())
    }
}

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

/// Patterns for the end of a path: a name, or a name after the directories that hold it.
#[derive(Debug, Clone, Default)]
pub struct Endings {
    patterns: Vec<String>,
    /// The last part of each pattern.
    names: GlobSet,
    /// The other parts of each, innermost first.
    dirs: Vec<Vec<Names>>,
}

impl TryFrom<Vec<String>> for Endings {
    type Error = String;

    fn try_from(patterns: Vec<String>) -> Result<Self, String> {
        let compile = |parts: Vec<String>| Names::try_from(parts).map_err(|error| error.to_string());
        let (mut names, mut dirs) = (Vec::new(), Vec::new());
        for pattern in &patterns {
            let is_no_name = |part| matches!(part, "" | "." | ".." | "**");
            if pattern.contains('/') && pattern.split('/').any(is_no_name) {
                return Err(format!(
                    "'{pattern}' is not the end of a path. Join names with single slashes, as in 'config/*.json'"
                ));
            }
            let mut parts = pattern.rsplit('/').map(String::from);
            names.extend(parts.next());
            dirs.push(parts.map(|part| compile(vec![part])).collect::<Result<_, _>>()?);
        }
        Ok(Self { names: compile(names)?.set, dirs, patterns })
    }
}

impl Endings {
    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    pub fn matches(&self, path: &Path) -> bool {
        let name = path.file_name().map(|name| name.to_string_lossy().to_lowercase());
        path.parent().zip(name).is_some_and(|(dir, name)| self.matches_in(dir, &name))
    }

    /// `name` is in lower case.
    pub(crate) fn matches_in(&self, dir: &Path, name: &str) -> bool {
        let is_in_place = |pattern: usize| {
            let mut around = dir.ancestors();
            self.dirs[pattern].iter().all(|wanted| around.next().is_some_and(|dir| wanted.matches(dir)))
        };
        self.names.is_match(name) && self.names.matches(name).into_iter().any(is_in_place)
    }
}

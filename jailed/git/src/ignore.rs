//! Ignore rules, matched as git matches them. Every walk uses these, so all agree on what is ignored.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use gix::glob::Pattern;
pub use gix::glob::pattern::Case;
use gix::glob::wildmatch::Mode;
use languages::disk;

pub(crate) const MAX_RULES_BYTES: u64 = 1 << 20;

/// The rules that hold in one directory: those of the nearest file, then those around it.
#[derive(Clone, Default)]
pub struct IgnoreRules(Option<Arc<RulesFile>>);

struct RulesFile {
    prefix: Vec<u8>,
    patterns: Vec<Pattern>,
    outer: IgnoreRules,
}

impl IgnoreRules {
    /// Adds rules that outrank the others. `prefix` is their directory, with a final slash unless empty.
    pub fn add(&mut self, prefix: &[u8], text: &[u8]) {
        let patterns = Vec::from_iter(gix_ignore::parse(text, false).map(|(pattern, ..)| pattern));
        if !patterns.is_empty() {
            self.0 = Some(Arc::new(RulesFile { prefix: prefix.into(), patterns, outer: self.clone() }));
        }
    }

    /// Judges the path itself, and not the directories that it lies in.
    pub fn ignores(&self, path: &[u8], is_dir: bool, case: Case) -> bool {
        let mut nearest_first = std::iter::successors(self.0.as_deref(), |file| file.outer.0.as_deref());
        let last_match = nearest_first.find_map(|file| {
            let path = path.strip_prefix(&file.prefix[..]).filter(|path| !path.is_empty())?;
            let name = path.iter().rposition(|&byte| byte == b'/').map(|slash| slash + 1);
            let mode = Mode::NO_MATCH_SLASH_LITERAL;
            let mut patterns = file.patterns.iter();
            patterns.rfind(|it| it.matches_repo_relative_path(path.into(), name, Some(is_dir), case, mode))
        });
        last_match.is_some_and(|pattern| !pattern.is_negative())
    }
}

/// The bytes of a `.gitignore` or a `.gitattributes`. Git takes a symlink for a missing file.
pub fn read_rules(path: &Path) -> io::Result<Vec<u8>> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_file() => disk::read(path, MAX_RULES_BYTES).map(|(bytes, _)| bytes),
        Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Err(error),
        _ => Ok(Vec::new()),
    }
}

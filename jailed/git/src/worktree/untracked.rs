//! The files that `git status --untracked-files=all` lists.

use std::collections::HashSet;
use std::io;

use languages::disk;
use messages::git::{CompareWorktree, is_under};
use messages::inspect::Skipped;
use unicode_normalization::UnicodeNormalization;

use super::case;
use crate::ignore::{IgnoreRules, read_rules};

struct Walk<'a> {
    request: &'a CompareWorktree,
    tracked: HashSet<&'a str>,
    /// Directories, with a final slash unless empty.
    pending: Vec<(String, IgnoreRules)>,
    found: Vec<String>,
    unknown: &'a mut Vec<Skipped>,
}

/// Another repository is one entry, which ends in a slash.
pub fn list(request: &CompareWorktree, unknown: &mut Vec<Skipped>) -> Vec<String> {
    let tracked = request.baseline.entries.iter().map(|entry| entry.file.as_str()).collect();
    let mut exclude = IgnoreRules::default();
    exclude.add(b"", request.baseline.exclude.as_bytes());
    let mut walk =
        Walk { request, tracked, pending: vec![(String::new(), exclude)], found: Vec::new(), unknown };
    while let Some((prefix, rules)) = walk.pending.pop() {
        if let Err(error) = walk.directory(&prefix, rules) {
            walk.unknown
                .push(Skipped { file: request.repository.join(prefix), reason: disk::reason(&error) });
        }
    }
    walk.found.sort_unstable();
    walk.found
}

impl Walk<'_> {
    fn directory(&mut self, prefix: &str, mut rules: IgnoreRules) -> io::Result<()> {
        let (dir, under) = (self.request.repository.join(prefix), &self.request.under);
        rules.add(prefix.as_bytes(), &read_rules(&dir.join(".gitignore"))?);
        for (name, kind) in disk::children(&dir)? {
            let mut file = format!("{prefix}{}", name.to_string_lossy());
            if self.request.baseline.precomposes {
                file = file.nfc().collect();
            }
            let is_wanted =
                is_under(file.as_bytes(), under) || (kind.is_dir() && is_under(under.as_bytes(), &file));
            if name == ".git" || !is_wanted {
                continue;
            }
            let is_tracked = self.tracked.contains(file.as_str());
            if (is_tracked && !kind.is_dir())
                || rules.ignores(file.as_bytes(), kind.is_dir(), case(self.request))
            {
                continue;
            }
            if name.to_str().is_none() {
                let reason = "its name is not valid UTF-8".into();
                self.unknown.push(Skipped { file: self.request.repository.join(file), reason });
            } else if kind.is_file() || kind.is_symlink() {
                self.found.push(file);
            } else if kind.is_dir() {
                let prefix = file + "/";
                if self.holds_tracked(&prefix) || !disk::exists(&dir.join(&name).join(".git")) {
                    self.pending.push((prefix, rules.clone()));
                } else if !is_tracked {
                    self.found.push(prefix);
                }
            }
        }
        Ok(())
    }

    fn holds_tracked(&self, prefix: &str) -> bool {
        let entries = &self.request.baseline.entries;
        let first = entries.get(entries.partition_point(|entry| entry.file.as_str() < prefix));
        first.is_some_and(|entry| entry.file.starts_with(prefix))
    }
}

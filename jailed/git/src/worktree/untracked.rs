//! The files that `git status --untracked-files=all` lists. Git's own matcher decides what is
//! ignored, since the one that searches use reads braces and some brackets differently.

use std::collections::HashSet;
use std::io;
use std::rc::Rc;

use gix::glob::Pattern;
use gix::glob::wildmatch::Mode;
use languages::disk;
use messages::git::{CompareWorktree, is_under};
use messages::inspect::Skipped;

use super::{case, read_rules};

struct Rules {
    patterns: Vec<Pattern>,
    prefix_len: usize,
    outer: Option<Rc<Rules>>,
}

struct Walk<'a> {
    request: &'a CompareWorktree,
    tracked: HashSet<&'a str>,
    /// Directories, with a final slash unless empty.
    pending: Vec<(String, Rc<Rules>)>,
    found: Vec<String>,
    unknown: &'a mut Vec<Skipped>,
}

/// Another repository is one entry, which ends in a slash.
pub fn list(request: &CompareWorktree, unknown: &mut Vec<Skipped>) -> Vec<String> {
    let tracked = request.baseline.entries.iter().map(|entry| entry.file.as_str()).collect();
    let exclude = Rules { patterns: parse(request.baseline.exclude.as_bytes()), prefix_len: 0, outer: None };
    let mut walk =
        Walk { request, tracked, pending: vec![(String::new(), exclude.into())], found: Vec::new(), unknown };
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
    fn directory(&mut self, prefix: &str, mut rules: Rc<Rules>) -> io::Result<()> {
        let (dir, under) = (self.request.repository.join(prefix), &self.request.under);
        let patterns = parse(&read_rules(&dir.join(".gitignore"))?);
        if !patterns.is_empty() {
            rules = Rules { patterns, prefix_len: prefix.len(), outer: Some(rules) }.into();
        }
        for entry in dir.read_dir()? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let file = format!("{prefix}{}", name.to_string_lossy());
            let is_wanted =
                is_under(file.as_bytes(), under) || (kind.is_dir() && is_under(under.as_bytes(), &file));
            if name == ".git" || !is_wanted {
                continue;
            }
            let is_tracked = self.tracked.contains(file.as_str());
            if (is_tracked && !kind.is_dir()) || self.is_ignored(&rules, &file, kind.is_dir()) {
                continue;
            }
            if name.to_str().is_none() {
                let reason = "its name is not valid UTF-8".into();
                self.unknown.push(Skipped { file: self.request.repository.join(file), reason });
            } else if kind.is_file() || kind.is_symlink() {
                self.found.push(file);
            } else if kind.is_dir() {
                let prefix = file + "/";
                if self.holds_tracked(&prefix) || !disk::exists(&entry.path().join(".git")) {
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

    fn is_ignored(&self, rules: &Rules, file: &str, is_dir: bool) -> bool {
        let last_match =
            std::iter::successors(Some(rules), |rules| rules.outer.as_deref()).find_map(|rules| {
                let path = &file[rules.prefix_len..];
                let (name, mode) = (path.rfind('/').map(|slash| slash + 1), Mode::NO_MATCH_SLASH_LITERAL);
                rules.patterns.iter().rfind(|pattern| {
                    pattern.matches_repo_relative_path(
                        path.into(),
                        name,
                        Some(is_dir),
                        case(self.request),
                        mode,
                    )
                })
            });
        last_match.is_some_and(|pattern| !pattern.is_negative())
    }
}

fn parse(text: &[u8]) -> Vec<Pattern> {
    gix_ignore::parse(text, false).map(|(pattern, ..)| pattern).collect()
}

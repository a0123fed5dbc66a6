//! Turns a selection into files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use git::Secrets;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use messages::inspect::Skipped;
use messages::search::Selection;
use protocol::ignored::Withheld;
use protocol::{Code, Result};
use rayon::prelude::*;

use crate::ignored::Ignored;
use crate::lock;
use crate::walk::{self, Entries, Wanted};
use crate::workspace::Workspace;

pub struct Listings<'a> {
    selection: &'a Selection,
    entries: Vec<Arc<Entries>>,
}

/// Each list is sorted.
pub struct Selected<'a> {
    pub files: Vec<&'a Path>,
    pub links: Vec<&'a Path>,
    pub skipped: Vec<Skipped>,
}

impl<'a> Listings<'a> {
    /// `None` if a tracked list is missing.
    pub fn new(workspace: &mut Workspace, selection: &'a Selection) -> Option<Self> {
        let wanted = if selection.include_ignored { Wanted::EvenIgnored } else { Wanted::AnyFile };
        let mut entries = match selection.include_ignored {
            true => Vec::new(),
            false => workspace.every_file(&selection.projects)?,
        };
        let projects = selection.projects.iter().map(|project| &project.dir);
        for path in selection.under.iter().chain(projects.filter(|dir| is_under(selection, dir))) {
            if !path.is_dir() {
                entries.push(Arc::new(Entries { sources: vec![path.clone()], ..Entries::default() }));
            } else if !entries.iter().any(|listed| listed.dirs.contains(path)) {
                entries.push(Arc::new(walk::walk(path, wanted, &[], &Default::default())));
            }
        }
        Some(Self { selection, entries })
    }

    /// The wanted files whose text may be shown. An ignored file that was asked for is a gap, whatever it holds.
    pub fn readable(
        &self,
        ignored: &Mutex<Ignored>,
        secrets: &Secrets,
        is_wanted: fn(&Path) -> bool,
    ) -> Result<Selected<'_>> {
        let Selection { under, include_ignored, .. } = self.selection;
        if let [file] = under.as_slice()
            && let Some(withheld) = file.is_file().then(|| lock(ignored).verdict(file)).flatten()
        {
            return Err(withheld.refusal(file));
        }
        let Selected { files, links, mut skipped } = self.select()?;
        let mut files: Vec<_> =
            files.into_par_iter().filter(|file| is_wanted(file) && !secrets.matches_file(file)).collect();
        let mut ignored = lock(ignored);
        let asks_for_ignored = *include_ignored || under.iter().any(|dir| ignored.ignores_dir(dir));
        files.retain(|file| {
            let Some(withheld) = ignored.verdict(file) else { return true };
            if asks_for_ignored || withheld == Withheld::MayBeIgnored {
                skipped.push(Skipped { file: file.into(), reason: withheld.reason().into() });
            }
            false
        });
        Ok(Selected { files, links, skipped })
    }

    /// Secrets and ignored files are among these, so only their names and sizes may be shown.
    pub fn select(&self) -> Result<Selected<'_>> {
        let globs = Globs::new(self.selection)?;
        let is_selected = |path: &&Path| is_under(self.selection, path) && globs.admit(path);
        let (mut files, mut links, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        for entries in &self.entries {
            files.extend(entries.sources.iter().map(PathBuf::as_path).filter(is_selected));
            links.extend(entries.links.iter().map(|link| link.path.as_path()).filter(is_selected));
            // A directory may hold files that the globs admit.
            let matters = |gap: &&Skipped| {
                is_under(self.selection, &gap.file) && (gap.file.is_dir() || globs.admit(&gap.file))
            };
            skipped.extend(entries.skipped.iter().filter(matters).cloned());
        }
        if self.entries.len() > 1 {
            for paths in [&mut files, &mut links] {
                paths.sort();
                paths.dedup();
            }
        }
        Ok(Selected { files, links, skipped })
    }
}

fn is_under(selection: &Selection, path: &Path) -> bool {
    selection.under.iter().any(|top| path.starts_with(top))
}

/// Web frameworks name files and directories like `[slug]`, so each part of a glob that has brackets is
/// read both as a class of characters and as it stands.
fn readings(glob: &str) -> Vec<String> {
    const MAX_READINGS: usize = 64;
    let mut readings = vec![String::new()];
    for part in glob.split_inclusive('/') {
        let mut choices = vec![part.to_owned()];
        if part.contains('[') && part.contains(']') && !part.contains('\\') {
            choices.insert(0, part.replace('[', "\\[").replace(']', "\\]"));
        }
        let longer =
            readings.iter().flat_map(|start| choices.iter().map(move |choice| format!("{start}{choice}")));
        readings = longer.take(MAX_READINGS).collect();
    }
    readings.push(glob.into());
    readings.dedup();
    readings
}

struct Globs<'a> {
    bases: &'a [PathBuf],
    wanted: Gitignore,
    unwanted: Gitignore,
}

impl<'a> Globs<'a> {
    fn new(selection: &'a Selection) -> Result<Self> {
        let invalid = |error| Code::InvalidArgument.because(format!("`glob` is not valid: {error}"));
        let (mut wanted, mut unwanted) = (GitignoreBuilder::new("."), GitignoreBuilder::new("."));
        for glob in &selection.globs {
            let (builder, glob) = match glob.strip_prefix('!') {
                Some(glob) => (&mut unwanted, glob),
                None => (&mut wanted, glob.as_str()),
            };
            let line = match glob.strip_prefix("./") {
                Some(anchored) => format!("/{anchored}"),
                None if glob.starts_with(['#', '!']) => format!("\\{glob}"),
                None => glob.to_owned(),
            };
            builder.allow_unclosed_class(false);
            // `[user-id]` is no valid class, and still a directory's name.
            let added =
                Vec::from_iter(readings(&line).iter().map(|line| builder.add_line(None, line).map(drop)));
            added.into_iter().reduce(|first, other| first.or(other)).transpose().map_err(invalid)?;
        }
        let (wanted, unwanted) = (wanted.build().map_err(invalid)?, unwanted.build().map_err(invalid)?);
        Ok(Self { bases: &selection.bases, wanted, unwanted })
    }

    fn admit(&self, file: &Path) -> bool {
        let matches = |globs: &Gitignore| {
            let mut relative = self.bases.iter().filter_map(|base| file.strip_prefix(base).ok());
            relative.any(|path| globs.matched_path_or_any_parents(path, false).is_ignore())
        };
        (self.wanted.is_empty() || matches(&self.wanted))
            && (self.unwanted.is_empty() || !matches(&self.unwanted))
    }
}

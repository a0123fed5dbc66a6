//! Turns a selection into files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use protocol::inspect::Skipped;
use protocol::search::Selection;
use protocol::{Code, Result};

use crate::walk::{self, Entries, Wanted};
use crate::workspace::Workspace;

pub struct Listings<'a> {
    selection: &'a Selection,
    entries: Vec<Arc<Entries>>,
}

/// Each list is sorted, and secrets are among the files.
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
                entries.push(Arc::new(walk::walk(path, wanted, &[])));
            }
        }
        Some(Self { selection, entries })
    }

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
            builder.allow_unclosed_class(false).add_line(None, &line).map_err(invalid)?;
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

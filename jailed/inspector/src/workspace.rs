//! What is remembered between requests, and when it is forgotten.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use git::Secrets;
use languages::Language;
use languages::notebook::is_checkpoint;
use languages::source::Source;
use messages::inspect::{Excludes, Project, Scope, Skipped};
use protocol::Position;
use protocol::inspector::Options;
use rayon::prelude::*;

use crate::ledger::TextFile;
use crate::lock;
use crate::texts::Texts;
use crate::walk::{self, Entries, Link, Wanted};

/// One request's hold on what all of them share. It is locked only to look files up, and not to work on them.
#[derive(Default, Clone)]
pub struct Workspace {
    pub options: Arc<Options>,
    pub secrets: Arc<Secrets>,
    pub texts: Arc<Texts>,
    memory: Arc<Mutex<Memory>>,
    /// The listings of the last scope, which outlast a change.
    held: Vec<Arc<Listing>>,
}

#[derive(Default)]
struct Memory {
    max_file_bytes: u64,
    tracked: HashMap<PathBuf, Tracked>,
    sources: HashMap<PathBuf, Arc<Source>>,
    /// By project directory and language.
    listings: HashMap<(PathBuf, &'static str), Arc<Listing>>,
    /// Files of any kind, by project directory.
    trees: HashMap<PathBuf, Arc<Entries>>,
    text_files: HashMap<PathBuf, Arc<TextFile>>,
    /// What is left of a tree without one language's files and the secrets, by project directory and language.
    others: HashMap<(PathBuf, &'static str), Arc<[Arc<TextFile>]>>,
}

#[derive(Default)]
struct Tracked {
    stamp: Option<String>,
    files: Vec<String>,
    excludes: Excludes,
}

/// Both lists of files are sorted by path.
#[derive(Clone)]
struct Listing {
    sources: Vec<Arc<Source>>,
    unserved: Vec<Arc<Source>>,
    links: Vec<Link>,
    skipped: Vec<Skipped>,
}

/// The files of a scope, in order.
pub struct Files<'a> {
    pub language: &'static Language,
    pub sources: Vec<&'a Source>,
    pub unserved: Vec<&'a Source>,
    pub skipped: Vec<Skipped>,
}

pub struct ChangedPath {
    pub path: PathBuf,
    /// Neither created nor deleted.
    pub in_place: bool,
}

impl Workspace {
    pub fn new(options: Options) -> Self {
        let memory = Arc::new(Memory { max_file_bytes: options.max_file_bytes, ..Memory::default() }.into());
        Self {
            secrets: Secrets::new(options.secrets.clone()).into(),
            options: options.into(),
            memory,
            ..Self::default()
        }
    }

    /// Works on each file's places in parallel. A file that cannot be read or parsed gives `unknown` for each.
    pub fn per_file<T: Send + Sync + Clone>(
        &mut self,
        files: &[(PathBuf, Vec<Position>)],
        unknown: T,
        work: impl Fn(&Source, &[Position]) -> Option<Vec<T>> + Sync,
    ) -> Vec<Vec<T>> {
        let files: Vec<_> = files.iter().map(|(path, places)| (self.source(path), places)).collect();
        let answer = |source: Option<&Source>, places: &[Position]| {
            source
                .filter(|_| !crate::cancel::is_requested())
                .and_then(|source| work(source, places))
                .unwrap_or_else(|| vec![unknown.clone(); places.len()])
        };
        files.par_iter().map(|(source, places)| answer(source.as_deref(), places)).collect()
    }

    /// `None` if the tracked list for one of the scope's stamps is missing.
    pub fn files(&mut self, scope: &Scope) -> Result<Option<Files<'_>>> {
        let language = languages::named(&scope.language)
            .with_context(|| format!("an unknown language, `{}`", scope.language))?;
        let mut memory = lock(&self.memory);
        if !memory.knows_tracked(&scope.projects) {
            return Ok(None);
        }
        self.held = scope.projects.iter().map(|project| memory.list(&project.dir, language)).collect();
        drop(memory);

        let mut files = Files { language, sources: Vec::new(), unserved: Vec::new(), skipped: Vec::new() };
        let in_scope =
            |target: &PathBuf| scope.projects.iter().any(|project| target.starts_with(&project.dir));
        for listing in &self.held {
            files.sources.extend(listing.sources.iter().map(Arc::as_ref));
            files.unserved.extend(listing.unserved.iter().map(Arc::as_ref));
            files.skipped.extend(listing.skipped.iter().cloned());
            for link in listing.links.iter().filter(|link| !link.target.as_ref().is_some_and(in_scope)) {
                let reason = "it is a symlink to nothing readable in the project".to_owned();
                files.skipped.push(Skipped { file: link.path.clone(), reason });
            }
        }
        if scope.projects.len() > 1 {
            files.sources.sort_by_key(|source| &source.path);
            files.sources.dedup_by_key(|source| &source.path);
        }
        Ok(Some(files))
    }

    pub fn set_tracked(&self, project: Project, files: Vec<String>) {
        lock(&self.memory).set_tracked(project, files);
    }

    /// Each project's files of any kind. `None` if a tracked list is missing.
    pub fn every_file(&self, projects: &[Project]) -> Option<Vec<Arc<Entries>>> {
        lock(&self.memory).every_file(projects)
    }

    /// Each project's files that are not of the scope's language. `None` if a tracked list is missing.
    pub fn other_files(&self, scope: &Scope) -> Option<Vec<Arc<[Arc<TextFile>]>>> {
        lock(&self.memory).other_files(scope, &self.secrets)
    }

    /// Offsets into a file are kept in 32 bits, and decoding can triple its size.
    pub fn max_file_bytes(&self) -> u64 {
        self.options.max_file_bytes.min(1 << 30)
    }

    /// A file that a request names. It may lie where no change is reported, so the disk is asked.
    pub fn source(&self, path: &Path) -> Option<Arc<Source>> {
        lock(&self.memory).source(path)
    }

    pub fn apply(&self, changes: &[ChangedPath]) {
        changes.iter().for_each(|change| self.texts.forget(&change.path));
        lock(&self.memory).apply(changes);
    }

    pub fn forget_files(&self) {
        lock(&self.memory).forget_files();
    }
}

impl Memory {
    fn set_tracked(&mut self, project: Project, mut files: Vec<String>) {
        files.sort_unstable();
        let tracked = self.tracked.entry(project.dir.clone()).or_default();
        if tracked.files != files || tracked.excludes != project.excludes {
            self.listings.retain(|(dir, _), _| *dir != project.dir);
            self.trees.remove(&project.dir);
            self.others.clear();
        }
        *tracked = Tracked { stamp: project.stamp, files, excludes: project.excludes };
    }

    fn every_file(&mut self, projects: &[Project]) -> Option<Vec<Arc<Entries>>> {
        let is_known = self.knows_tracked(projects);
        is_known.then(|| projects.iter().map(|project| self.tree(&project.dir)).collect())
    }

    fn tree(&mut self, dir: &Path) -> Arc<Entries> {
        let Tracked { files, excludes, .. } = &self.tracked[dir];
        let walk = || Arc::new(walk::walk(dir, Wanted::AnyFile, files, excludes));
        self.trees.entry(dir.into()).or_insert_with(walk).clone()
    }

    fn other_files(&mut self, scope: &Scope, secrets: &Secrets) -> Option<Vec<Arc<[Arc<TextFile>]>>> {
        let (trees, language) = (self.every_file(&scope.projects)?, languages::named(&scope.language));
        let Self { others, text_files, .. } = self;
        let mut of_project = |dir: &Path, tree: &Entries, language: &'static Language| {
            let is_other = |path: &&PathBuf| {
                let is_own = language.serves(path) || language.leaves_unserved(path);
                (!is_own || is_checkpoint(path)) && !secrets.matches_file(path)
            };
            let remember = |path: &PathBuf| {
                text_files
                    .entry(path.clone())
                    .or_insert_with(|| Arc::new(TextFile::new(path.clone())))
                    .clone()
            };
            let list = || tree.sources.iter().filter(is_other).map(remember).collect();
            others.entry((dir.to_owned(), language.name)).or_insert_with(list).clone()
        };
        let projects = scope.projects.iter().zip(trees);
        Some(
            projects.filter_map(|(project, tree)| Some(of_project(&project.dir, &tree, language?))).collect(),
        )
    }

    fn knows_tracked(&mut self, projects: &[Project]) -> bool {
        for project in projects {
            let is_current =
                |known: &Tracked| known.stamp == project.stamp && known.excludes == project.excludes;
            if !self.tracked.get(&project.dir).is_some_and(is_current) {
                if project.stamp.is_some() {
                    return false;
                }
                self.set_tracked(project.clone(), Vec::new());
            }
        }
        true
    }

    fn source(&mut self, path: &Path) -> Option<Arc<Source>> {
        let language = languages::serving(path)?;
        if self.sources.get(path).is_some_and(|source| !source.is_current()) {
            self.renew(path);
        }
        Some(self.remember(path.to_owned(), language))
    }

    fn apply(&mut self, changes: &[ChangedPath]) {
        let mut reshaped = HashSet::new();
        for ChangedPath { path, in_place } in changes {
            if self.text_files.remove(path).is_some() {
                self.others.clear();
            }
            let is_file = path.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
            // An editor that saves by renaming creates a file that is already listed.
            let only_content = is_file && (self.renew(path) || (*in_place && !self.shapes_a_listing(path)));
            if !only_content {
                reshaped.insert(path.as_path());
            }
        }
        if reshaped.is_empty() {
            return;
        }
        self.sources.retain(|path, _| !path.ancestors().any(|ancestor| reshaped.contains(ancestor)));
        self.text_files.retain(|path, _| !path.ancestors().any(|ancestor| reshaped.contains(ancestor)));
        self.others.clear();
        let is_intact =
            |dir: &Path| !reshaped.iter().any(|path| path.starts_with(dir) || dir.starts_with(path));
        self.listings.retain(|(dir, _), _| is_intact(dir));
        self.trees.retain(|dir, _| is_intact(dir));
    }

    fn forget_files(&mut self) {
        self.sources.clear();
        self.listings.clear();
        self.trees.clear();
        self.text_files.clear();
        self.others.clear();
    }

    fn list(&mut self, dir: &Path, language: &'static Language) -> Arc<Listing> {
        let key = (dir.to_owned(), language.name);
        if let Some(listing) = self.listings.get(&key) {
            return listing.clone();
        }
        let tree = self.tree(dir);
        let [sources, unserved] = [Language::serves, Language::leaves_unserved].map(|is_one| {
            let own = tree.sources.iter().filter(|path| is_one(language, path) && !is_checkpoint(path));
            own.map(|path| self.remember(path.clone(), language)).collect()
        });
        let (links, skipped) = tree.gaps_for(language);
        let listing = Listing { sources, unserved, links, skipped };
        self.listings.entry(key).or_insert(listing.into()).clone()
    }

    fn remember(&mut self, path: PathBuf, language: &'static Language) -> Arc<Source> {
        let new = |path: &PathBuf| Arc::new(Source::new(path.clone(), language, self.max_file_bytes));
        self.sources.entry(path).or_insert_with_key(new).clone()
    }

    /// Drops what was read from a file, and tells whether a listing holds it.
    fn renew(&mut self, path: &Path) -> bool {
        let Some(old) = self.sources.remove(path) else { return false };
        let new = self.remember(path.to_owned(), old.language);
        let mut listed = false;
        for list in self
            .listings
            .values_mut()
            .map(Arc::make_mut)
            .flat_map(|listing| [&mut listing.sources, &mut listing.unserved])
        {
            if let Ok(index) = list.binary_search_by(|source| source.path.as_path().cmp(path)) {
                list[index] = new.clone();
                listed = true;
            }
        }
        listed
    }

    fn shapes_a_listing(&self, file: &Path) -> bool {
        let was_no_file = |tree: &Arc<Entries>| {
            tree.links.iter().any(|link| link.path == file) || tree.skipped.iter().any(|gap| gap.file == file)
        };
        file.ends_with(".gitignore")
            || self.trees.values().any(was_no_file)
            || self.listings.values().any(|listing| {
                listing.links.iter().any(|link| link.path == file)
                    || listing.skipped.iter().any(|skipped| skipped.file == file)
            })
    }
}

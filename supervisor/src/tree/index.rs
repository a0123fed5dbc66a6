//! The entries of a snapshot, and the changes that a fresh look at some of them reveals.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::ops::{Bound, Range};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Weak;
use std::time::Instant;

use jail_helper::{Dir, Events, Readiness, Watcher};
use lsp::{FileEvent, Inventory};
use policies::{Catalog, Names, Policy, SecretList, git_data, is_git_dir};
use protocol::config::Limits;
use protocol::ipc::Session;
use protocol::{Code, Result, Shown};

use super::entry::{Entry, Kind};
use super::imports::Imports;
use super::walk::Walk;
use crate::boundary::follow_symlinks;
use crate::inbox::{Effect, Inbox};

pub struct Index {
    /// The roots and read grants that lie in no other.
    pub outer_dirs: Vec<PathBuf>,
    /// Keyed by bytes, so that a subtree is one range.
    entries: BTreeMap<OsString, Entry>,
    /// The entries that no language server may open.
    pub hidden: BTreeMap<PathBuf, Kind>,
    /// Changes whenever an answer could.
    pub revision: u64,
    pub roots: BTreeSet<PathBuf>,
    pub imports: Imports,
    pub inventory: Inventory,
    secrets: SecretList,
    catalog: Catalog,
    /// The files that matter to a language.
    inputs: Names,
    limits: Limits,
    watcher: Option<Watcher>,
    events: Events,
    /// It stays empty: see [`Session::scan_only`].
    unused: bool,
    walked: bool,
    /// When the last whole walk without a watcher began.
    rescanned: Option<Instant>,
    /// A link has changed in the present catch-up.
    relinked: bool,
    inboxes: Vec<Weak<Inbox>>,
}

impl Index {
    pub fn new(session: &Session, secrets: SecretList, catalog: Catalog) -> Result<Self> {
        let mut outer_dirs: Vec<PathBuf> = session.roots.union(&session.reads).cloned().collect();
        outer_dirs.dedup_by(|inner, outer| inner.starts_with(outer));
        Ok(Self {
            outer_dirs,
            entries: BTreeMap::new(),
            hidden: BTreeMap::new(),
            // A frontend that reconnects must not take another index's revision for one that it knows.
            revision: std::time::UNIX_EPOCH.elapsed().map_or(0, |now| now.as_nanos() as u64),
            roots: session.roots.clone(),
            imports: Imports::default(),
            inventory: Inventory::new(&catalog),
            secrets,
            inputs: catalog.inputs()?,
            catalog,
            limits: session.config.limits,
            watcher: (!session.scan_only).then(|| Watcher::new(session.config.files.max_watches)).flatten(),
            unused: session.scan_only,
            events: Events::default(),
            walked: false,
            rescanned: None,
            relinked: false,
            inboxes: Vec::new(),
        })
    }

    pub fn readiness(&self) -> Option<Readiness> {
        self.watcher.as_ref()?.readiness()
    }

    pub fn subscribe(&mut self, policy: &'static Policy, inbox: Weak<Inbox>) {
        self.imports.subscribe(policy, inbox.clone());
        self.inboxes.retain(|inbox| inbox.strong_count() > 0);
        self.inboxes.push(inbox);
    }

    pub fn projects(&self) -> BTreeSet<PathBuf> {
        let dot_gits = self.git_entries().filter(|(git, _)| git.file_name().is_some_and(is_git_dir));
        let nested = dot_gits.filter_map(|(git, _)| git.parent()).filter(|dir| dir.to_str().is_some());
        nested.map(Path::to_path_buf).chain(self.roots.iter().cloned()).collect()
    }

    /// The outer directories and the directories with a `.git` that hold some files, or else all of them.
    pub fn checkouts_around(&self, files: Option<&[PathBuf]>) -> BTreeSet<PathBuf> {
        let dot_gits = self.hidden.keys().filter(|git| git.file_name().is_some_and(is_git_dir));
        let all = dot_gits.filter_map(|git| git.parent()).chain(self.outer_dirs.iter().map(PathBuf::as_path));
        let mut all = BTreeSet::from_iter(all.filter(|dir| dir.to_str().is_some()));
        match files {
            Some(files) => {
                let around = files.iter().flat_map(|file| file.ancestors());
                around.filter(|dir| all.remove(dir)).map(Path::to_path_buf).collect()
            }
            None => all.into_iter().map(Path::to_path_buf).collect(),
        }
    }

    pub(super) fn kind_of(&self, path: &Path) -> Option<Kind> {
        self.entries.get(path.as_os_str()).map(|entry| entry.kind)
    }

    /// An entry and all beneath it.
    pub(super) fn subtree(&self, path: &Path) -> impl Iterator<Item = (&Path, Kind)> {
        let own = self.entries.get_key_value(path.as_os_str()).into_iter();
        own.chain(self.entries.range(beneath(path))).map(|(path, entry)| (Path::new(path), entry.kind))
    }

    /// Git's data under the roots.
    pub fn git_entries(&self) -> impl Iterator<Item = (&Path, Kind)> {
        let gits =
            self.hidden.iter().filter(|(path, kind)| **kind != Kind::Withheld && self.is_under_root(path));
        gits.map(|(path, kind)| (path.as_path(), *kind))
    }

    fn is_under_root(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| path.starts_with(root))
    }

    /// A directory's own entries, stepping over what lies beneath each.
    pub fn children(&self, dir: &Path) -> Vec<(&Path, Kind)> {
        let Range { start, end } = beneath(dir);
        let mut children = Vec::new();
        let mut from = Bound::Excluded(start);
        while let Some((path, entry)) = self.entries.range((from, Bound::Excluded(end.clone()))).next() {
            let path = Path::new(path);
            from = match path.parent() {
                Some(parent) if parent != dir => Bound::Included(beneath(parent).end),
                _ => {
                    children.push((path, entry.kind));
                    Bound::Excluded(path.into())
                }
            };
        }
        children
    }

    /// Requests that queue behind one rescan can all share the next.
    pub fn was_rescanned_since(&self, time: Instant) -> bool {
        self.rescanned.is_some_and(|began| began > time)
    }

    /// Collects what has happened, and says whether [`Self::catch_up`] has work to do.
    pub fn take_events(&mut self) -> bool {
        if self.unused {
            return false;
        }
        if let Some(watcher) = &mut self.watcher {
            watcher.drain(&mut self.events);
        }
        for top in &self.outer_dirs {
            // Nothing watches the parent of such a directory. An inode's number can be reused, but then its watch has ended.
            let known = self.entries.get(top.as_os_str());
            let same = known
                .zip(jail_helper::stat_path(top).ok())
                .is_some_and(|(known, now)| known.inode == now.inode);
            let watched = known
                .and_then(|top| top.watch)
                .zip(self.watcher.as_ref())
                .is_some_and(|(watch, watcher)| watcher.has(watch));
            if !same || !watched || self.events.overflowed {
                self.events.touched.insert(top.clone());
            }
        }
        !self.events.touched.is_empty()
    }

    pub fn catch_up(&mut self) -> Result<()> {
        let began = Instant::now();
        let mut events = std::mem::take(&mut self.events);
        // One of these can turn its neighbours into git's data, or back.
        let signs = events.touched.iter().filter(|path| path.file_name().is_some_and(git_data::is_sign));
        let reshaped = signs.filter(|path| !self.outer_dirs.contains(path)).filter_map(|path| path.parent());
        events.touched.extend(Vec::from_iter(reshaped.map(Path::to_path_buf)));
        // Anything may have come and gone unseen.
        let mut unseen = events.overflowed;
        // So may a secret, which a provider could have read meanwhile.
        unseen |= events.arrived.iter().any(|file| self.secrets.matches(file));
        if events.overflowed && self.watcher.is_some() {
            tracing::info!(root = %Shown::line(self.outer_dirs[0].display()), "file events were lost; rescanning");
        }
        if unseen {
            self.end_providers();
        }
        self.relinked = false;
        let mut walked: Option<&Path> = None;
        for path in &events.touched {
            if !walked.is_some_and(|dir| path.starts_with(dir)) {
                self.refresh(path).inspect_err(|_| self.events.overflowed = true)?;
                walked = Some(path);
            }
            // An event proves a write, even one that left the stamp as it was.
            if self.entries.get(path.as_os_str()).is_some_and(|entry| entry.kind == Kind::File) {
                self.imports.notice(path);
                self.announce(path, Some(Kind::File), Some(Kind::File), false);
            }
        }
        if self.watcher.take_if(|watcher| watcher.is_exhausted()).is_some() {
            tracing::warn!(root = %Shown::line(self.outer_dirs[0].display()), "out of file watches; rescanning on every request");
            self.events.overflowed = true;
            self.take_events();
            return self.catch_up();
        }
        self.walked = true;
        self.rescanned = self.watcher.is_none().then_some(began);
        Ok(())
    }

    fn end_providers(&mut self) {
        self.revision += 1;
        self.inboxes.drain(..).filter_map(|inbox| inbox.upgrade()).for_each(|inbox| inbox.void());
    }

    /// Walks a subtree and records how it differs from what was known.
    fn refresh(&mut self, path: &Path) -> Result<()> {
        let Some(top) = self.outer_dirs.iter().find(|top| path.starts_with(top)) else { return Ok(()) };
        let parent = path.parent().and_then(|parent| self.entries.get(parent.as_os_str()));
        if path != top && parent.is_none_or(|parent| parent.kind != Kind::Dir) {
            return Ok(());
        }
        let handle = Dir::open_canonical(top).map_err(|error| {
            Code::NoWorkspaceRoot.because(format!(
                "{} is no longer a directory ({error}). Restore it, or start glovebox with other roots",
                top.display()
            ))
        })?;
        let known =
            self.entries.get_key_value(path.as_os_str()).into_iter().chain(self.entries.range(beneath(path)));
        let mut old: HashMap<&OsStr, Entry> = known.map(|(path, entry)| (path.as_os_str(), *entry)).collect();
        let room = (self.limits.tree_entries as usize + old.len()).saturating_sub(self.entries.len());
        let watcher = self.watcher.as_ref();
        let walk = Walk {
            top,
            handle,
            secrets: &self.secrets,
            inputs: &self.inputs,
            limits: self.limits,
            room,
            watcher,
        };

        let mut updates = Vec::new();
        for (path, new) in walk.subtree(path)? {
            let before = old.remove(path.as_os_str());
            let rewritten = before.is_some_and(|before| {
                before.stamp != new.stamp
                    || (before.digest.is_some() && before.digest != walk.digest(path.as_ref()))
            });
            updates.push((path, before, Some(new), rewritten));
        }
        updates.extend(old.into_iter().map(|(path, before)| (path.to_owned(), Some(before), None, true)));
        for (path, before, after, rewritten) in updates {
            self.record(path, before, after, rewritten);
        }
        Ok(())
    }

    fn record(&mut self, key: OsString, before: Option<Entry>, after: Option<Entry>, rewritten: bool) {
        let path = Path::new(&key);
        let old_watch = before
            .and_then(|entry| entry.watch)
            .filter(|&watch| Some(watch) != after.and_then(|entry| entry.watch));
        if let (Some(watch), Some(watcher)) = (old_watch, &mut self.watcher) {
            watcher.unwatch(watch, path);
        }
        let identity = |entry: Option<Entry>| entry.map(|entry| (entry.kind, entry.inode));
        let replaced = identity(before) != identity(after);
        if replaced || rewritten {
            let (before, after) = (before.map(|entry| entry.kind), after.map(|entry| entry.kind));
            self.tally(path, before, after);
            self.announce(path, before, after, replaced);
        }
        match after {
            Some(entry) => self.entries.insert(key, entry),
            None => self.entries.remove(&key),
        };
    }

    fn tally(&mut self, path: &Path, before: Option<Kind>, after: Option<Kind>) {
        if let Some(kind) = after.filter(|kind| kind.is_hidden()) {
            self.hidden.insert(path.to_path_buf(), kind);
        } else if before.is_some_and(Kind::is_hidden) {
            self.hidden.remove(path);
        }
        self.inventory.record(&event(path, before, after, true), &self.roots, &self.catalog);
        let relative = || self.outer_dirs.iter().find_map(|dir| path.strip_prefix(dir).ok()).unwrap_or(path);
        self.imports.tally(path, relative, [before, after], self.inputs.matches(path));
    }

    fn announce(&mut self, path: &Path, before: Option<Kind>, after: Option<Kind>, replaced: bool) {
        // The first walk has nobody to tell.
        if !self.walked {
            return;
        }
        // Git saves each of its files by replacing it, in a directory that is granted entry by entry.
        let is_saved_by_git = [before, after] == [Some(Kind::GitFile); 2];
        let effect = Effect {
            exposes: replaced && !is_saved_by_git && after.is_some_and(Kind::is_hidden),
            replaces_outer_dir: self.outer_dirs.iter().any(|dir| dir == path),
            replaces_git_dir: replaced && after == Some(Kind::GitDir),
            replaces_git_file: replaced && after == Some(Kind::GitFile),
        };
        let mut event = event(path, before, after, replaced);
        // A changed link restarts the servers anyway, and asking for each would resolve all links anew.
        self.relinked |= event.relinks();
        if !self.relinked {
            event.aliases = self.inventory.aliases(path, |link| follow_symlinks(link).ok());
        }
        if effect.exposes || event.relinks() || event.names().any(|name| self.inputs.matches(name)) {
            self.revision += 1;
        }
        self.inboxes.iter().filter_map(Weak::upgrade).for_each(|inbox| inbox.deliver(&event, &effect));
    }
}

fn event(path: &Path, before: Option<Kind>, after: Option<Kind>, replaced: bool) -> FileEvent<'_> {
    FileEvent {
        path,
        before: before.map(Kind::form),
        after: after.map(Kind::form),
        replaced,
        aliases: Vec::new(),
    }
}

/// The keys of all that lies beneath a directory: up to the character that follows the separator.
fn beneath(dir: &Path) -> Range<OsString> {
    let with = |suffix: &[char]| {
        let mut key = match dir.parent() {
            Some(_) => dir.as_os_str().to_owned(),
            None => dir.to_string_lossy().trim_end_matches(MAIN_SEPARATOR).into(),
        };
        key.push(String::from_iter(suffix));
        key
    };
    with(&[MAIN_SEPARATOR, '\0'])..with(&[char::from(MAIN_SEPARATOR as u8 + 1)])
}

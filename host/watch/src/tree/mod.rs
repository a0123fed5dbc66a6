//! The followed directories of a snapshot, kept current by file events or by a rescan.

mod walk;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::SystemTime;

use lsp::{FileEvent, Form, Inventory};
use policies::ignored::bears_on_verdicts;
use policies::{Catalog, Names, SecretList, is_git_dir};
use protocol::ipc::{End, Session};
use protocol::{Result, Shown};

use crate::events::{Events, Watcher};
use crate::history::{Disturbance, History, Reach};
use crate::listing::{Entry, Folder};
use crate::looks::OwnDirs;
use crate::standing::{Standing, Verdicts};
use crate::{Follower, Looks};

/// Where a path leads, if a provider may be told of it.
pub type Resolver = Box<dyn Fn(&Path) -> Option<PathBuf> + Send + Sync>;

pub struct Tree {
    /// The roots and read grants that lie in no other.
    tops: Vec<PathBuf>,
    roots: BTreeSet<PathBuf>,
    secrets: SecretList,
    catalog: Catalog,
    inputs: Names,
    resolve: Resolver,
    max_entries: usize,
    max_watches: u32,
    /// No broker tells what servers read, so no directory can be passed over.
    follows_everything: bool,

    folders: HashMap<PathBuf, Folder>,
    entry_count: usize,
    /// It is replaced whenever a directory comes, goes or changes its standing.
    own_dirs: OwnDirs,
    is_reshaped: bool,
    verdicts: Verdicts,
    /// Counts the changes to the files that say what git ignores.
    pub rule_changes: u64,
    /// The directories with a `.git`.
    checkouts: BTreeSet<PathBuf>,
    pub inventory: Inventory,

    watcher: Option<Watcher>,
    events: Events,
    /// `None` before the first walk, whose findings are no changes.
    synced: Option<SystemTime>,
    /// A link has changed in the present catch-up.
    relinked: bool,
    history: History,
    followers: Vec<Weak<Follower>>,
}

impl Tree {
    pub fn new(session: &Session, secrets: SecretList, catalog: Catalog, resolve: Resolver) -> Result<Self> {
        Ok(Self {
            tops: if session.scan_only { Vec::new() } else { session.tops() },
            roots: session.roots.clone(),
            secrets,
            inputs: catalog.inputs()?,
            inventory: Inventory::new(&catalog),
            catalog,
            resolve,
            max_entries: session.config.limits.tree_entries as usize,
            max_watches: session.config.files.max_watches,
            follows_everything: false,
            folders: HashMap::new(),
            entry_count: 0,
            own_dirs: OwnDirs::default(),
            is_reshaped: false,
            verdicts: Verdicts::default(),
            rule_changes: 0,
            checkouts: BTreeSet::new(),
            watcher: None,
            events: Events::default(),
            synced: None,
            relinked: false,
            history: History::new(),
            followers: Vec::new(),
        })
    }

    /// Call it before any provider starts. It says whether a catch-up must follow.
    pub fn follow_everything(&mut self) -> bool {
        if !std::mem::replace(&mut self.follows_everything, true) {
            self.let_go();
        }
        self.synced.is_none()
    }

    /// For a server that can also read these directories outside the roots.
    pub fn new_looks(&self, libraries: &[PathBuf]) -> Looks {
        Looks::new([&self.tops[..], libraries].concat(), self.max_watches, self.own_dirs.clone())
    }

    pub fn subscribe(&mut self, follower: &Arc<Follower>) {
        self.followers.retain(|follower| follower.strong_count() > 0);
        self.followers.push(Arc::downgrade(follower));
    }

    fn followers(&self) -> Vec<Arc<Follower>> {
        self.followers.iter().filter_map(Weak::upgrade).collect()
    }

    /// The present moment, and the last at which a language's files changed.
    pub fn now(&self) -> (u64, u64) {
        (self.history.clock, self.history.revision)
    }

    pub fn disturbance(&self, call: &End) -> Disturbance {
        self.history.since(call)
    }

    /// A server is being replaced, and may answer otherwise.
    pub fn revise(&mut self) {
        self.history.revise();
    }

    /// The roots, and each directory beneath them that has a `.git`.
    pub fn projects(&self) -> BTreeSet<PathBuf> {
        let is_nested = |dir: &&PathBuf| self.roots.iter().any(|root| dir.starts_with(root));
        self.checkouts.iter().filter(is_nested).chain(&self.roots).cloned().collect()
    }

    /// The tops and the directories with a `.git` that hold some files, or else all of them.
    pub fn checkouts_around(&self, files: Option<&[PathBuf]>) -> BTreeSet<PathBuf> {
        let mut all = BTreeSet::from_iter(self.checkouts.iter().chain(&self.tops).map(PathBuf::as_path));
        match files {
            Some(files) => {
                let around = files.iter().flat_map(|file| file.ancestors());
                around.filter(|dir| all.remove(dir)).map(Path::to_path_buf).collect()
            }
            None => all.into_iter().map(Path::to_path_buf).collect(),
        }
    }

    /// A checkout deep in a directory that is set aside is found once a call names a path in it.
    pub fn look_for_checkouts(&mut self, path: &Path) {
        let is_unfollowed = |dir: &&Path| {
            !self.folders.contains_key(*dir) && self.tops.iter().any(|top| dir.starts_with(top))
        };
        let has_git = |dir: &&Path| dir.join(".git").symlink_metadata().is_ok_and(|it| !it.is_symlink());
        let start = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
        let found = Vec::from_iter(start.ancestors().take_while(is_unfollowed).filter(has_git));
        for dir in found {
            if self.checkouts.insert(dir.into()) {
                self.history.add(dir, Reach::Everyone);
                self.events.overflowed = true;
            }
        }
    }

    /// The directories that need the inspector's verdict.
    pub fn unjudged(&self) -> Vec<PathBuf> {
        // The inspector judges what lies in a root inside another by the outer one's rules.
        let inner = Vec::from_iter(
            self.roots.iter().filter(|it| !self.tops.contains(it) && !self.checkouts.contains(*it)),
        );
        let mut dirs = self.verdicts.unjudged();
        dirs.retain(|dir| !inner.iter().any(|root| dir.starts_with(root)));
        dirs
    }

    /// Git may now track a file in a directory that is set aside.
    pub fn doubt_verdicts(&mut self) {
        self.verdicts.doubt(self.verdicts.judged());
        self.history.revise();
    }

    /// Takes whether searches leave each directory out, and says whether a catch-up must follow.
    pub fn learn(&mut self, verdicts: impl Iterator<Item = (PathBuf, bool)>) -> bool {
        let changed = self.verdicts.learn(verdicts, |dir| Some(self.folders.get(dir)?.header.standing));
        self.events.touched.extend(changed);
        !self.events.touched.is_empty()
    }

    /// Collects what has happened, and says whether [`Self::catch_up`] has work to do. Without events,
    /// `only` narrows the rescan to some files.
    pub fn is_behind(&mut self, only: Option<&BTreeSet<PathBuf>>) -> bool {
        if self.tops.is_empty() {
            return false;
        }
        match (&self.watcher, only) {
            (Some(watcher), _) => {
                let had_overflowed = self.events.overflowed;
                watcher.drain(&mut self.events);
                if self.events.overflowed && !had_overflowed {
                    tracing::info!(root = %Shown::line(self.tops[0].display()), "file events were lost; rescanning");
                }
                // Nothing watches the directory around a top.
                self.events.overflowed |= self.tops.iter().any(|top| {
                    let (known, now) =
                        (self.folders.get(top).map(|it| it.header), jail_helper::stat_path(top));
                    !known.zip(now.ok()).is_some_and(|(known, now)| {
                        known.inode == now.inode && known.watch.is_some_and(|watch| watcher.has(watch))
                    })
                });
            }
            (None, Some(files)) => {
                self.events.touched.extend(files.iter().filter(|it| !self.folders.contains_key(*it)).cloned())
            }
            (None, None) => self.events.overflowed = true,
        }
        let looks = self
            .followers()
            .into_iter()
            .filter(|it| it.looks.as_ref().is_some_and(|looks| looks.is_due(&self.own_dirs, only.is_none())));
        looks.count() > 0 || self.events.overflowed || !self.events.touched.is_empty()
    }

    /// Tells every follower what has changed. A tree that cannot be followed is let go, watches and all, and
    /// is walked anew by the next call.
    pub fn catch_up(&mut self) -> Result<()> {
        let began = SystemTime::now();
        let mut events = std::mem::take(&mut self.events);
        if self.synced.is_none() {
            (self.watcher, events.overflowed) = (Watcher::new(self.max_watches), true);
        }
        self.relinked = false;
        let is_whole = events.overflowed || self.watcher.is_some();
        self.walk(self.first_visits(events)).inspect_err(|_| self.let_go())?;
        if let Some(cause) = self.watcher.as_ref().and_then(Watcher::shortfall) {
            tracing::warn!(root = %Shown::line(self.tops[0].display()), "{cause}; rescanning once for each call");
            self.watcher = None;
            // The files have no stamps yet.
            self.folders.values_mut().for_each(|folder| folder.header.times = None);
            let everything = Events { overflowed: true, ..Events::default() };
            self.walk(self.first_visits(everything)).inspect_err(|_| self.let_go())?;
        }
        self.synced = if is_whole { Some(began) } else { self.synced };
        if std::mem::take(&mut self.is_reshaped) {
            let own = self.folders.iter().filter(|(_, folder)| folder.header.standing == Standing::Own);
            self.own_dirs = Arc::new(own.map(|(dir, _)| dir.into()).collect());
        }
        self.followers().iter().for_each(|follower| self.check_looks(follower));
        Ok(())
    }

    fn let_go(&mut self) {
        self.followers().iter().for_each(|follower| follower.backlog.outdate());
        (self.folders, self.entry_count, self.verdicts, self.checkouts) = Default::default();
        (self.inventory, self.watcher, self.synced) = (Inventory::new(&self.catalog), None, None);
        self.history.add(Path::new(""), Reach::Everyone);
    }

    fn record(&mut self, path: &Path, entries: [Option<Entry>; 2], standing: Standing, is_told: bool) {
        let [before, after] = entries.map(|entry| entry.map(|entry| entry.form));
        let replaced = before != after || entries[0].map(|it| it.inode) != entries[1].map(|it| it.inode);
        let mut event = FileEvent { path, before, after, replaced, aliases: Vec::new() };
        self.inventory.record(&event, &self.roots, &self.catalog);
        if let Some(dir) =
            path.parent().filter(|dir| path.file_name().is_some_and(is_git_dir) && dir.to_str().is_some())
        {
            match after == Some(Form::Git) {
                true => self.checkouts.insert(dir.into()),
                false => self.checkouts.remove(dir),
            };
        }
        if !is_told || self.synced.is_none() {
            return;
        }
        let is_own = standing == Standing::Own;
        self.rule_changes += u64::from(bears_on_verdicts(path));
        if is_own && bears_on_verdicts(path) {
            let is_ruled =
                |dir: &&PathBuf| path.parent().is_some_and(|top| dir.starts_with(top) && *dir != top);
            let is_asked = |dir: &&PathBuf| {
                dir.parent()
                    .and_then(|it| self.folders.get(it))
                    .is_none_or(|it| it.header.standing == Standing::Own)
            };
            let dirs = Vec::from_iter(self.folders.keys().filter(is_ruled).filter(is_asked).cloned());
            self.verdicts.doubt(dirs);
        }
        // A changed link restarts the servers anyway, and asking for each would resolve all links anew.
        self.relinked |= event.relinks() && (is_own || self.follows_everything);
        if !self.relinked && (is_own || self.follows_everything) {
            event.aliases = self.inventory.aliases(path, &self.resolve);
        }
        if is_own {
            let language = self.catalog.language_of(path);
            self.history.add(path, language.map_or(Reach::File, Reach::SourceOf));
        }
        for follower in self.followers() {
            follower.hear(&event, is_own, self.follows_everything, &mut self.history);
        }
    }

    fn check_looks(&mut self, follower: &Follower) {
        let Some((looks, language)) = follower.looks.as_ref().zip(follower.language()) else { return };
        for change in looks.check(&self.own_dirs) {
            let ([before, after], reach) = (
                change.forms,
                (change.was_read && looks.has_read(&change.path)).then_some(Reach::ReadBy(language)),
            );
            let aliases = self.inventory.aliases(&change.path, &self.resolve);
            let event = FileEvent { path: &change.path, before, after, replaced: true, aliases };
            if !self.tops.iter().any(|top| change.path.starts_with(top)) {
                // No server takes news of its toolchain's files.
                follower.backlog.outdate();
                self.history.revise();
            } else if (self.resolve)(&change.path).is_some() {
                follower.tell(&event, reach, &mut self.history);
            }
        }
        if looks.is_overfull() {
            follower.backlog.outdate();
        }
    }
}

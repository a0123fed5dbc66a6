//! The followed directories of a snapshot, kept current by file events or by a rescan.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::SystemTime;

use lsp::{FileEvent, Form, Inventory};
use policies::ignored::bears_on_verdicts;
use policies::{Catalog, Names, SecretList, git_data, is_git_dir};
use protocol::ipc::{End, Session};
use protocol::{Code, Result, Shown};

use crate::events::{Events, Watcher};
use crate::history::{Disturbance, History, Reach};
use crate::listing::{Entry, Folder, Header, Lister, Update, Visit};
use crate::looks::OwnDirs;
use crate::standing::{BULK_MARKERS, Standing, Verdicts};
use crate::{Follower, Looks};

const MAX_THREADS: usize = 8;
/// Fewer are listed sooner than a thread starts.
const DIRS_PER_THREAD: usize = 32;

/// Where a path leads, if a provider may be told of it.
pub type Resolver = Box<dyn Fn(&Path) -> Option<PathBuf> + Send + Sync>;

type Looked = Option<(Header, Vec<Update>)>;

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

    fn first_visits(&self, events: Events) -> Vec<Visit> {
        let visit = |dir: &Path, only| {
            let around = dir.parent().and_then(|parent| self.folders.get(parent));
            Visit { dir: dir.into(), around: around.map_or(Standing::Own, |it| it.header.standing), only }
        };
        if events.overflowed {
            return self.tops.iter().map(|top| visit(top, None)).collect();
        }
        let mut by_dir: BTreeMap<&Path, BTreeSet<OsString>> = BTreeMap::new();
        for (dir, name) in events.touched.iter().filter_map(|path| path.parent().zip(path.file_name())) {
            by_dir.entry(dir).or_default().insert(name.into());
        }
        // One of these can change what its neighbours are.
        let is_sign = |name: &OsString| {
            git_data::is_sign(name) || is_git_dir(name) || BULK_MARKERS.iter().any(|it| name == it)
        };
        let (mut visits, mut covered) = (Vec::new(), BTreeSet::<PathBuf>::new());
        for (dir, names) in by_dir.into_iter().filter(|(dir, _)| self.folders.contains_key(*dir)) {
            if dir.ancestors().any(|around| covered.contains(around)) {
                continue;
            }
            let only = (!names.iter().any(is_sign)).then_some(names);
            match &only {
                Some(names) => covered.extend(names.iter().map(|name| dir.join(name))),
                None => drop(covered.insert(dir.into())),
            }
            visits.push(visit(dir, only));
        }
        visits
    }

    fn walk(&mut self, mut level: Vec<Visit>) -> Result<()> {
        while !level.is_empty() {
            let mut looked = self.look_at(&level)?;
            let mut next = Vec::new();
            for (visit, looked) in level.into_iter().zip(&mut looked) {
                match looked.take() {
                    Some((header, updates)) => self.apply(visit, header, updates, &mut next),
                    None if self.tops.contains(&visit.dir)
                        && !visit.dir.symlink_metadata().is_ok_and(|it| it.is_dir()) =>
                    {
                        return Err(Code::NoWorkspaceRoot.because(format!(
                            "{} is no longer a directory. Restore it, or start glovebox with other roots",
                            visit.dir.display()
                        )));
                    }
                    None => self.forget(&visit.dir, true),
                }
            }
            level = next;
        }
        Ok(())
    }

    /// Every first answer waits for the walk, so it takes several cores.
    fn look_at(&self, level: &[Visit]) -> Result<Vec<Looked>> {
        let lister = Lister {
            roots: &self.roots,
            secrets: &self.secrets,
            inputs: &self.inputs,
            verdicts: &self.verdicts,
            watcher: self.watcher.as_ref(),
            follows_everything: self.follows_everything,
            synced: self.synced.unwrap_or_else(SystemTime::now),
            trusts_visits: self.watcher.is_some(),
        };
        let count = AtomicUsize::new(self.entry_count);
        let look = |visit: &Visit| {
            let old = self.folders.get(&visit.dir);
            let looked =
                (count.load(Ordering::Relaxed) <= self.max_entries).then(|| lister.look(visit, old))??;
            let is_new = |it: &&Update| old.is_none_or(|old| !old.entries.contains_key(&it.name));
            count.fetch_add(looked.1.iter().filter(is_new).count(), Ordering::Relaxed);
            Some(looked)
        };
        let threads = match level.len() / DIRS_PER_THREAD {
            0 | 1 => 1,
            worthwhile => {
                thread::available_parallelism().map_or(1, usize::from).min(worthwhile).min(MAX_THREADS)
            }
        };
        let work = |visits: &[Visit]| Vec::from_iter(visits.iter().map(look));
        let looked = thread::scope(|scope| {
            let mut shares = level.chunks(level.len().div_ceil(threads));
            let own = shares.next().unwrap_or_default();
            let helpers = Vec::from_iter(shares.map(|share| scope.spawn(move || work(share))));
            let mut looked = work(own);
            for helper in helpers {
                looked.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            looked
        });
        if count.into_inner() > self.max_entries {
            return Err(Code::LimitExceeded.because(format!(
                "{} holds more than {} files and directories. Choose a narrower root, or raise \
                 limits.tree_entries in config.toml",
                self.tops.iter().find(|top| level[0].dir.starts_with(top)).unwrap_or(&level[0].dir).display(),
                self.max_entries
            )));
        }
        Ok(looked)
    }

    /// Records what was found in a directory, and adds the visits that must follow.
    fn apply(&mut self, visit: Visit, header: Header, updates: Vec<Update>, next: &mut Vec<Visit>) {
        let (dir, old) = (visit.dir.as_path(), self.folders.remove(&visit.dir));
        let (before, mut entries) = old.map_or_else(Default::default, |old| (Some(old.header), old.entries));
        if before.is_none_or(|before| (before.standing, before.inode) != (header.standing, header.inode)) {
            self.is_reshaped = true;
            let has_own_rules =
                visit.around != Standing::Own || self.tops.iter().chain(&self.roots).any(|top| top == dir);
            self.verdicts.doubt((!has_own_rules).then(|| dir.into()));
        }
        if let Some(before) = before {
            if let Some((watcher, watch)) =
                self.watcher.as_ref().zip(before.watch.filter(|_| before.watch != header.watch))
            {
                watcher.unwatch(watch, dir);
            }
            // A jail holds the directory that was there at its launch.
            if before.inode != header.inode && self.tops.iter().any(|top| top == dir) {
                self.followers().iter().for_each(|follower| follower.backlog.outdate());
            }
        }
        for Update { name, entry, is_news } in updates {
            let path = dir.join(&name);
            let known = match entry {
                Some(entry) => entries.insert(name, entry),
                None => entries.remove(&name),
            };
            self.entry_count = self.entry_count + usize::from(entry.is_some()) - usize::from(known.is_some());
            if known.is_some_and(|it| it.form == Form::Dir) && entry.is_none_or(|it| it.form != Form::Dir) {
                self.forget(&path, true);
            }
            if is_news {
                self.record(&path, [known, entry], header.standing, true);
            }
        }
        let is_visited = |name: &OsString| visit.only.as_ref().is_none_or(|names| names.contains(name));
        for (name, _) in entries.iter().filter(|(name, entry)| entry.form == Form::Dir && is_visited(name)) {
            let child = dir.join(name);
            if self.follows_everything || header.standing.is_descended() || self.leads_to_project(&child) {
                next.push(Visit { dir: child, around: header.standing, only: None });
            } else {
                self.forget(&child, false);
            }
        }
        self.folders.insert(visit.dir, Folder { header, entries });
    }

    fn leads_to_project(&self, dir: &Path) -> bool {
        let leads_to = |dirs: &BTreeSet<PathBuf>| {
            dirs.range::<Path, _>((std::ops::Bound::Included(dir), std::ops::Bound::Unbounded))
                .next()
                .is_some_and(|next| next.starts_with(dir))
        };
        leads_to(&self.checkouts) || leads_to(&self.roots)
    }

    /// Drops a directory and all beneath it. Unless it `is_gone`, it is only no longer followed.
    fn forget(&mut self, top: &Path, is_gone: bool) {
        let mut dirs = vec![top.to_path_buf()];
        while let Some(dir) = dirs.pop() {
            let Some(Folder { header, entries }) = self.folders.remove(&dir) else { continue };
            self.is_reshaped = true;
            self.entry_count -= entries.len();
            self.verdicts.forget(&dir);
            if let Some((watcher, watch)) = self.watcher.as_ref().zip(header.watch) {
                watcher.unwatch(watch, &dir);
            }
            for (name, entry) in entries {
                let path = dir.join(name);
                self.record(&path, [Some(entry), None], header.standing, is_gone);
                dirs.extend((entry.form == Form::Dir).then_some(path));
            }
        }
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

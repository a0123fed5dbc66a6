//! What one language server has read, listed or looked for. Outside a project's own directories nothing
//! else is followed, so a tree of dependencies costs only what is used of it.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use jail_helper::{Dir, FileKind, Intent, Stat, Times};
use lsp::{FileEvent, Form};
use policies::Policy;
use policies::ignored::is_dependency_dir;
use protocol::RealPath;

use crate::events::{Events, Watcher};
use crate::refusals::Refusals;
use crate::stamp::Stamp;

/// A server whose looks take more than this to remember is replaced.
const MAX_BYTES: usize = 64 << 20;
const BYTES_PER_NAME: usize = 100;

pub(crate) type OwnDirs = Arc<HashSet<OsString>>;

pub struct Looks {
    /// What lies in none of these is out of the server's reach.
    tops: Vec<PathBuf>,
    max_watches: u32,
    state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    pub refusals: Refusals,
    /// The files that were judged by what git ignores, and whether each was withheld.
    pub verdicts: HashMap<PathBuf, bool>,
    /// The tree follows these, so what a server finds in one need not be remembered.
    own: OwnDirs,
    dirs: HashMap<OsString, Looked>,
    /// Those with a look since the last check, which may have raised no event.
    unchecked: HashSet<OsString>,
    bytes: usize,
    /// Made once there is something to watch. The inner `None` means that each call must check.
    watcher: Option<Option<Watcher>>,
    has_events: bool,
}

#[derive(Default)]
struct Looked {
    names: HashMap<OsString, Seen>,
    listing: Option<Listing>,
    /// The directory's own, at the last check.
    times: Option<Times>,
}

enum Listing {
    /// Most listings are of own directories, and so are never compared.
    Made(SystemTime),
    Known(HashSet<OsString>),
}

struct Seen {
    found: Option<Found>,
    /// It lay in an own directory, so `found` says nothing.
    is_unexamined: bool,
    was_read: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct Found {
    /// Of a symlink itself.
    link: Option<Stamp>,
    target: Option<Target>,
}

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Dir(u64),
    File(Stamp),
}

pub(crate) struct Change {
    pub path: PathBuf,
    pub forms: [Option<Form>; 2],
    pub was_read: bool,
}

impl Looks {
    pub(crate) fn new(tops: Vec<PathBuf>, max_watches: u32, own: OwnDirs) -> Self {
        Self { tops, max_watches, state: Mutex::new(State { own, ..State::default() }) }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn record(&self, path: &Path, intent: Intent) {
        let Some(top) = self.tops.iter().find(|top| protocol::is_within(path, top)) else { return };
        let state = &mut *self.state();
        if state.bytes > MAX_BYTES {
            return;
        }
        if intent == Intent::List {
            state.dir(path).listing.get_or_insert_with(|| Listing::Made(SystemTime::now()));
        }
        // A directory above it can be swapped without an event beneath.
        for step in path.ancestors().take_while(|step| step.as_os_str().len() > top.as_os_str().len()) {
            let Some((dir, name)) = step.parent().zip(step.file_name()) else { continue };
            let was_read = intent == Intent::Read && step == path;
            if let Some(seen) =
                state.dirs.get_mut(dir.as_os_str()).and_then(|looked| looked.names.get_mut(name))
            {
                seen.was_read |= was_read;
                break;
            }
            state.bytes += name.len() + BYTES_PER_NAME;
            let is_unexamined = state.own.contains(dir.as_os_str());
            let found = if is_unexamined { None } else { find(step).map(|(found, _)| found) };
            state.dir(dir).names.insert(name.into(), Seen { found, is_unexamined, was_read });
        }
    }

    pub(crate) fn has_read(&self, file: &Path) -> bool {
        let state = self.state();
        state.seen(file).is_some_and(|seen| seen.was_read) && !state.refusals.contains(file)
    }

    /// Whether a file is nothing to the server: it has not looked for it, and need not restart for it.
    pub(crate) fn has_passed_over(&self, event: &FileEvent, policy: &Policy) -> bool {
        let state = self.state();
        let is_setting = |path| {
            policy.language.as_ref().is_some_and(|it| it.restarts.matches(path) || it.id_of(path).is_some())
        };
        event.names().all(|path| state.seen(path).is_none() && !is_setting(path))
    }

    pub(crate) fn is_overfull(&self) -> bool {
        self.state().bytes > MAX_BYTES
    }

    /// Whether [`Self::check`] has work to do. Without events it has, if `may_poll`.
    pub(crate) fn is_due(&self, own: &OwnDirs, may_poll: bool) -> bool {
        let state = &mut *self.state();
        state.has_events |= match &state.watcher {
            Some(Some(watcher)) => watcher.drain(&mut Events::default()),
            Some(None) => may_poll,
            None => false,
        };
        state.has_events || !Arc::ptr_eq(&state.own, own) || !state.unchecked.is_empty()
    }

    /// What has changed outside the own directories.
    pub(crate) fn check(&self, own: &OwnDirs) -> Vec<Change> {
        let state = &mut *self.state();
        let mut dirs = Vec::from_iter(state.unchecked.drain());
        if std::mem::take(&mut state.has_events)
            | !Arc::ptr_eq(&std::mem::replace(&mut state.own, own.clone()), own)
        {
            dirs = state.dirs.keys().cloned().collect();
        }
        let mut changes = Vec::new();
        while let Some(dir) = dirs.pop() {
            let Some(looked) = state.dirs.get_mut(&dir).filter(|_| !own.contains(&dir)) else { continue };
            let dir = PathBuf::from(dir);
            let watcher = state.watcher.get_or_insert_with(|| Watcher::new(self.max_watches));
            let first = changes.len();
            looked.check(&dir, watcher.as_ref(), &mut changes);
            watcher.take_if(|watcher| watcher.shortfall().is_some());
            // A server that is told of a new directory may not look inside, so its files are told too.
            let is_listed = looked.listing.is_some() && !dir.iter().any(is_dependency_dir);
            for change in
                changes[first..].iter().filter(|it| is_listed && it.forms == [None, Some(Form::Dir)])
            {
                if !change.path.file_name().is_some_and(is_dependency_dir) && state.bytes <= MAX_BYTES {
                    state.dir(&change.path).listing.get_or_insert_with(|| Listing::Known(HashSet::new()));
                    dirs.push(change.path.clone().into());
                }
            }
        }
        changes
    }
}

impl State {
    fn seen(&self, path: &Path) -> Option<&Seen> {
        self.dirs.get(path.parent()?.as_os_str())?.names.get(path.file_name()?)
    }

    fn dir(&mut self, dir: &Path) -> &mut Looked {
        let dir = dir.as_os_str();
        if !self.own.contains(dir) && !self.unchecked.contains(dir) {
            self.unchecked.insert(dir.into());
        }
        if !self.dirs.contains_key(dir) {
            self.bytes += dir.len() + BYTES_PER_NAME;
            self.dirs.insert(dir.into(), Looked::default());
        }
        self.dirs.get_mut(dir).expect("it was just made")
    }
}

impl Looked {
    fn check(&mut self, dir: &Path, watcher: Option<&Watcher>, changes: &mut Vec<Change>) {
        let stat = follow(dir);
        let times = stat.and_then(|stat| stat.settled_times());
        let has_same_names = times.is_some() && std::mem::replace(&mut self.times, times) == times;
        if let Some((watcher, stat)) = watcher.zip(stat).filter(|_| !has_same_names) {
            watcher.watch(dir, stat.device);
        }
        // A file can change in place, and a link's target can, while the directory's times stand still.
        let may_differ = |seen: &Seen| {
            !has_same_names
                || seen.is_unexamined
                || seen.found.is_some_and(|found| found.link.is_some() || seen.was_read)
        };
        for (name, seen) in self.names.iter_mut().filter(|(_, seen)| may_differ(seen)) {
            changes.extend(seen.renew(dir.join(name)));
        }
        if !has_same_names || matches!(self.listing, Some(Listing::Made(_))) {
            self.relist(dir, stat, changes);
        }
    }

    fn relist(&mut self, dir: &Path, stat: Option<Stat>, changes: &mut Vec<Change>) {
        let Some(listing) = &mut self.listing else { return };
        let list =
            || Dir::open_canonical(&dir.real_path().ok()?).ok()?.open_dir(Path::new("")).ok()?.entries().ok();
        let names = HashSet::from_iter(list().into_iter().flatten().map(|entry| entry.name));
        let is_new = |name: &OsString| match &*listing {
            Listing::Known(before) => !before.contains(name),
            Listing::Made(time) => {
                let is_newer = |stat: Option<Stat>| stat.is_some_and(|stat| stat.may_be_newer_than(*time));
                is_newer(stat) && is_newer(jail_helper::stat_path(&dir.join(name)).ok())
            }
        };
        // The names that it has looked at have been compared already.
        let is_unseen =
            |name: &&OsString| !self.names.contains_key(*name) && *name != OsStr::new("__pycache__");
        for name in names.iter().filter(is_unseen).filter(|name| is_new(name)) {
            let path = dir.join(name);
            let form = find(&path).and_then(|(found, _)| found.form());
            changes.extend(form.map(|form| Change { path, forms: [None, Some(form)], was_read: false }));
        }
        if let Listing::Known(before) = listing {
            let gone = before.difference(&names).filter(is_unseen);
            changes.extend(gone.map(|name| Change {
                path: dir.join(name),
                forms: [Some(Form::File), None],
                was_read: false,
            }));
        }
        *listing = Listing::Known(names);
    }
}

impl Seen {
    fn renew(&mut self, path: PathBuf) -> Option<Change> {
        let now = find(&path);
        let before = std::mem::replace(&mut self.found, now.map(|(found, _)| found));
        if std::mem::take(&mut self.is_unexamined) {
            // The tree has told of all but a change in the moment that it let go.
            let is_recent = now
                .and_then(|(_, stat)| stat)
                .map_or(self.was_read, |stat| stat.kind == FileKind::File && stat.settled_times().is_none());
            let forms = [Some(Form::File), self.found.and_then(Found::form)];
            return is_recent.then_some(Change { path, forms, was_read: self.was_read });
        }
        let link_of = |found: Option<Found>| found.and_then(|found| found.link);
        let is_same = match (before.and_then(|before| before.target), now) {
            (Some(Target::File(stamp)), Some((_, Some(stat)))) => stamp.still_fits(&path, &stat),
            (target, _) => target == self.found.and_then(|found| found.target),
        };
        let mut forms = [before, self.found].map(|found| found.and_then(|found| found.form()));
        if link_of(before).is_some() && link_of(before) != link_of(self.found) && !is_same {
            forms[0] = Some(Form::Link);
        }
        (!is_same).then_some(Change { path, forms, was_read: self.was_read })
    }
}

impl Found {
    fn form(self) -> Option<Form> {
        self.target.map(|target| if matches!(target, Target::Dir(_)) { Form::Dir } else { Form::File })
    }
}

/// What is at a path, and the facts about what that leads to.
fn find(path: &Path) -> Option<(Found, Option<Stat>)> {
    let own = jail_helper::stat_path(path).ok()?;
    let link = (own.kind == FileKind::Link).then(|| Stamp::of(path, &own));
    let stat = if link.is_some() { follow(path) } else { Some(own) };
    let target = stat.map(|stat| match stat.kind {
        FileKind::Dir => Target::Dir(stat.inode),
        _ => Target::File(Stamp::of(path, &stat)),
    });
    Some((Found { link, target }, stat))
}

fn follow(path: &Path) -> Option<Stat> {
    match jail_helper::stat_path(path).ok()? {
        link if link.kind == FileKind::Link => jail_helper::stat_path(&path.real_path().ok()?).ok(),
        other => Some(other),
    }
}

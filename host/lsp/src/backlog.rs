//! The file changes that a provider has yet to hear of, and those that it cannot follow.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use policies::{Language, Policy};

use crate::{Quirks, lock};

/// Past this many changes, starting a new provider is cheaper than telling the old one.
const MAX_PENDING: usize = 20_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Dir,
    File,
    Link,
    /// A `.git`, or an entry that git owns in a directory of its own under another name.
    Git,
    /// A secret, a FIFO or a device.
    Hidden,
}

pub struct FileEvent<'a> {
    pub path: &'a Path,
    pub before: Option<Form>,
    pub after: Option<Form>,
    /// The name leads to another inode now, which no rule bound to the old one covers.
    pub replaced: bool,
    /// Other paths to the same file, through symlinks.
    pub aliases: Vec<PathBuf>,
}

impl FileEvent<'_> {
    /// Emacs marks a file as being edited with a symlink, which is no change to the project.
    pub fn relinks(&self) -> bool {
        let is_lock = self.path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".#"));
        [self.before, self.after].contains(&Some(Form::Link)) && !is_lock
    }

    pub fn names(&self) -> impl Iterator<Item = &Path> {
        [self.path].into_iter().chain(self.aliases.iter().map(PathBuf::as_path))
    }
}

pub struct Backlog {
    language: Option<&'static Language>,
    quirks: &'static Quirks,
    /// The directories that the jail grants entry by entry. With a broker there are none.
    split: HashSet<PathBuf>,
    /// The file under a root that the provider is running.
    workspace_copy: Option<PathBuf>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    pending: BTreeMap<PathBuf, Pending>,
    /// Entries of split directories that are newer than the jail's rules, and so are not granted.
    unreached: HashSet<PathBuf>,
    is_outdated: bool,
    is_broken: bool,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Pending {
    pub existed: bool,
    pub exists: bool,
    /// The provider cannot read the file, so it must be sent the text.
    pub unreached: bool,
    /// It waits for [`Backlog::settle`].
    is_unsettled: bool,
}

impl Backlog {
    pub fn new(policy: &'static Policy, split: HashSet<PathBuf>, workspace_copy: Option<PathBuf>) -> Self {
        Self {
            language: policy.language.as_ref(),
            quirks: Quirks::of(policy),
            split,
            workspace_copy,
            state: Mutex::default(),
        }
    }

    /// The provider cannot catch up. Requests under way may finish, but the next needs a new one.
    pub fn is_outdated(&self) -> bool {
        lock(&self.state).is_outdated
    }

    pub fn outdate(&self) {
        lock(&self.state).is_outdated = true;
    }

    /// Not even a request under way may finish.
    pub(crate) fn is_broken(&self) -> bool {
        lock(&self.state).is_broken
    }

    pub(crate) fn break_off(&self) {
        let state = &mut *lock(&self.state);
        (state.is_outdated, state.is_broken) = (true, true);
    }

    pub(crate) fn take(&self) -> BTreeMap<PathBuf, Pending> {
        lock(&self.state).pending.extract_if(.., |_, change| !change.is_unsettled).collect()
    }

    /// The changed files that lie beyond the jail's grants.
    pub fn unsettled(&self) -> Vec<PathBuf> {
        let state = lock(&self.state);
        let unsettled = state.pending.iter().filter(|(_, change)| change.is_unsettled && !state.is_outdated);
        unsettled.map(|(path, _)| path.clone()).collect()
    }

    /// Decides what becomes of such a file. A server is sent the text of a source, unless git ignores it:
    /// a file that is open counts as part of the project. For all else it takes a provider with new grants.
    pub fn settle(&self, file: &Path, is_withheld: bool, is_ignored: bool) {
        let state = &mut *lock(&self.state);
        let is_sent = !is_withheld && !is_ignored && self.language.is_some_and(|it| it.id_of(file).is_some());
        state.is_outdated |= !is_sent && !is_withheld;
        match state.pending.get_mut(file).filter(|_| is_sent) {
            Some(change) => change.is_unsettled = false,
            None => drop(state.pending.remove(file)),
        }
    }

    /// Says whether the event matters to the provider.
    pub fn add(&self, event: &FileEvent) -> bool {
        let state = &mut *lock(&self.state);
        if state.is_outdated {
            return true;
        }
        if event.replaced && event.path.parent().is_some_and(|dir| self.split.contains(dir)) {
            match event.after {
                Some(_) => state.unreached.insert(event.path.into()),
                None => state.unreached.remove(event.path),
            };
        }
        let unreached = event.after == Some(Form::File)
            && !state.unreached.is_empty()
            && event.path.ancestors().any(|path| state.unreached.contains(path));
        state.is_outdated |=
            (event.relinks() && self.language.is_some()) || state.pending.len() > MAX_PENDING;
        state.is_outdated |= self.workspace_copy.as_deref() == Some(event.path);
        let is_of_dir = event.after.or(event.before) == Some(Form::Dir);
        let comes_or_goes = event.before.is_some() != event.after.is_some();
        let mut matters = state.is_outdated;
        for path in
            event.names().filter(|path| is_of_dir || self.language.is_none_or(|it| it.depends_on(path)))
        {
            state.is_outdated |= self.language.is_some_and(|language| {
                language.restarts.matches(path)
                    || (comes_or_goes
                        && self.quirks.restarts_when_added.matches_text(&path.to_string_lossy()))
            });
            let existed = state.pending.get(path).map_or(event.before.is_some(), |earlier| earlier.existed);
            let exists = event.after.is_some();
            state
                .pending
                .insert(path.into(), Pending { existed, exists, unreached, is_unsettled: unreached });
            matters = true;
        }
        matters
    }
}

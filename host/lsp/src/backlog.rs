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
    /// No provider may read it.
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
    /// The directories that the jail grants entry by entry.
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
    stale: bool,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Pending {
    pub existed: bool,
    pub exists: bool,
    /// The provider cannot read the file, so it must be sent the text.
    pub unreached: bool,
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
    pub fn is_stale(&self) -> bool {
        lock(&self.state).stale
    }

    pub fn make_stale(&self) {
        lock(&self.state).stale = true;
    }

    pub(crate) fn take(&self) -> BTreeMap<PathBuf, Pending> {
        std::mem::take(&mut lock(&self.state).pending)
    }

    pub fn add(&self, event: &FileEvent) {
        let state = &mut *lock(&self.state);
        if state.stale {
            return;
        }
        if event.replaced && event.path.parent().is_some_and(|dir| self.split.contains(dir)) {
            match event.after {
                Some(_) => state.unreached.insert(event.path.into()),
                None => state.unreached.remove(event.path),
            };
        }
        let unreached = event.after == Some(Form::File)
            && event.path.ancestors().any(|path| state.unreached.contains(path));
        state.stale |= event.relinks() || state.pending.len() > MAX_PENDING;
        state.stale |= self.workspace_copy.as_deref() == Some(event.path);
        let is_of_dir = event.after.or(event.before) == Some(Form::Dir);
        let comes_or_goes = event.before.is_some() != event.after.is_some();
        for path in
            event.names().filter(|path| is_of_dir || self.language.is_none_or(|it| it.depends_on(path)))
        {
            state.stale |= self.language.map_or(unreached, |language| {
                language.restarts.matches(path)
                    || (unreached && language.id_of(path).is_none())
                    || (comes_or_goes
                        && self.quirks.restarts_when_added.matches_text(&path.to_string_lossy()))
            });
            let existed = state.pending.get(path).map_or(event.before.is_some(), |earlier| earlier.existed);
            state.pending.insert(path.into(), Pending { existed, exists: event.after.is_some(), unreached });
        }
    }
}

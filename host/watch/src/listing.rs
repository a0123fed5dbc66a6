//! Looks at one directory, and says how it differs from what was known. It follows no symlink.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jail_helper::{Dir, DirEntry, FileKind, Times};
use lsp::Form;
use policies::{Names, SecretList, git_data, is_git_dir};

use crate::events::{Watch, Watcher};
use crate::stamp::Stamp;
use crate::standing::{Standing, Verdicts};

/// Views of other processes and of devices, which only a root of `/` would reach.
const KERNEL_DIRS: [&str; 3] = ["/proc", "/sys", "/dev"];

#[derive(Clone, Copy)]
pub struct Header {
    pub standing: Standing,
    pub watch: Option<Watch>,
    pub inode: u64,
    /// Absent where the directory must be listed again.
    pub times: Option<Times>,
    /// It has the form of git's own directory, under another name than `.git`.
    has_git_form: bool,
}

pub struct Folder {
    pub header: Header,
    pub entries: HashMap<OsString, Entry>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Entry {
    pub form: Form,
    pub inode: u64,
    /// Absent where events, or the directory's times, tell of each change that matters.
    stamp: Option<Stamp>,
}

pub struct Visit {
    pub dir: PathBuf,
    /// That of the directory around it.
    pub around: Standing,
    /// The entries to look at, if not all.
    pub only: Option<BTreeSet<OsString>>,
}

pub struct Update {
    pub name: OsString,
    pub entry: Option<Entry>,
    /// Otherwise only its stamp is new.
    pub is_news: bool,
}

pub struct Lister<'a> {
    pub roots: &'a BTreeSet<PathBuf>,
    pub secrets: &'a SecretList,
    /// The files that matter to a language.
    pub inputs: &'a Names,
    pub verdicts: &'a Verdicts,
    pub watcher: Option<&'a Watcher>,
    pub follows_everything: bool,
    /// Every change before this is known.
    pub synced: SystemTime,
    /// An event proves a write, even one that left the times as they were.
    pub trusts_visits: bool,
}

impl Lister<'_> {
    /// `None` if the directory is gone, or cannot be listed.
    pub fn look(&self, visit: &Visit, old: Option<&Folder>) -> Option<(Header, Vec<Update>)> {
        let dir = visit.dir.as_path();
        let stat = jail_helper::stat_path(dir).ok().filter(|stat| stat.kind == FileKind::Dir)?;
        let unlisted = |name: &OsString| DirEntry { name: name.clone(), kind: None, inode: 0 };
        if let Some(old) = old.filter(|old| old.header.inode == stat.inode) {
            let standing = self.standing(visit, |name| old.entries.contains_key(OsStr::new(name)));
            let is_as_listed = standing != Standing::Own
                && self.watcher.is_none()
                && old.header.times.is_some_and(|times| Some(times) == stat.settled_times());
            let stamped = old.entries.iter().filter(|(_, entry)| entry.stamp.is_some()).map(|(name, _)| name);
            let items = match &visit.only {
                Some(names) => Some(Vec::from_iter(names.iter().map(unlisted))),
                None => is_as_listed.then(|| stamped.map(unlisted).collect()),
            };
            if let Some(items) = items {
                let header = Header { standing, ..old.header };
                let handle = (!items.is_empty()).then(|| Dir::open_canonical(dir)).transpose().ok()?;
                let updates = handle.map(|handle| self.compare(visit, &header, &handle, items, Some(old)));
                return Some((header, updates.unwrap_or_default()));
            }
        }
        if KERNEL_DIRS.iter().any(|kernels| dir.as_os_str() == *kernels) {
            return None;
        }
        // Watching first leaves no moment in which a change is neither listed nor reported.
        let watch = self.watcher.and_then(|watcher| watcher.watch(dir, stat.device));
        let times = stat.settled_times();
        let handle = Dir::open_canonical(dir).ok()?.open_dir(Path::new("")).ok()?;
        let mut items = handle.entries().ok()?;
        let holds = |name: &str| items.iter().any(|item| item.name.eq_ignore_ascii_case(name));
        let has_git_form = holds("HEAD") && git_data::has_form_at(dir);
        let header =
            Header { standing: self.standing(visit, holds), watch, inode: stat.inode, times, has_git_form };
        if let Some(old) = old {
            let present =
                std::collections::HashSet::<&OsString>::from_iter(items.iter().map(|item| &item.name));
            let gone =
                Vec::from_iter(old.entries.keys().filter(|name| !present.contains(name)).map(unlisted));
            items.extend(gone);
        }
        Some((header, self.compare(visit, &header, &handle, items, old)))
    }

    fn standing(&self, visit: &Visit, holds: impl Fn(&str) -> bool) -> Standing {
        match self.roots.contains(&visit.dir) {
            true => Standing::Own,
            false => self.verdicts.standing(&visit.dir, visit.around, holds),
        }
    }

    fn compare(
        &self,
        visit: &Visit,
        header: &Header,
        handle: &Dir,
        items: Vec<DirEntry>,
        old: Option<&Folder>,
    ) -> Vec<Update> {
        // While it was set aside, its changes were told to nobody.
        let is_readmitted =
            header.standing == Standing::Own && old.is_some_and(|old| old.header.standing != Standing::Own);
        let is_proven = self.trusts_visits && visit.only.is_some();
        let update = |item: DirEntry| {
            let before = old.and_then(|old| old.entries.get(&item.name)).copied();
            let (entry, is_rewritten) =
                self.examine(&visit.dir.join(&item.name), header, handle, &item, before);
            let identity = |entry: Option<Entry>| entry.map(|entry| (entry.form, entry.inode));
            let is_file = entry.is_some_and(|entry| entry.form == Form::File);
            let is_news = identity(before) != identity(entry)
                || is_rewritten
                || (is_file && (is_proven || is_readmitted));
            (is_news || before != entry).then_some(Update { name: item.name, entry, is_news })
        };
        items.into_iter().filter_map(update).collect()
    }

    /// An entry, and whether its content has changed in place.
    fn examine(
        &self,
        path: &Path,
        header: &Header,
        handle: &Dir,
        item: &DirEntry,
        before: Option<Entry>,
    ) -> (Option<Entry>, bool) {
        let is_stamped = self.watcher.is_none()
            && match header.standing {
                Standing::Own => true,
                Standing::Ignored(_) => self.follows_everything && self.inputs.matches(path),
                Standing::Bulk => false,
            };
        let (kind, stat) = match item.kind {
            Some(kind) if kind == FileKind::Dir || (before.is_none() && !is_stamped) => (kind, None),
            _ => match handle.stat(item.name.as_ref()) {
                Ok(stat) => (stat.kind, Some(stat)),
                Err(_) => return (None, false),
            },
        };
        let is_gits = header.has_git_form && git_data::owns(&item.name, kind == FileKind::Dir);
        let form = match kind {
            // Locks come and go with every git command.
            FileKind::File if is_gits && path.extension().is_some_and(|ending| ending == "lock") => {
                return (None, false);
            }
            FileKind::Dir | FileKind::File if is_gits || is_git_dir(&item.name) => Form::Git,
            FileKind::Dir => Form::Dir,
            FileKind::Link => Form::Link,
            FileKind::File
                if before.is_some_and(|known| known.form == Form::File) || !self.secrets.matches(path) =>
            {
                Form::File
            }
            _ => Form::Hidden,
        };
        let mut entry = Entry { form, inode: stat.map_or(item.inode, |stat| stat.inode), stamp: None };
        let Some(stat) = stat.filter(|_| matches!(form, Form::File | Form::Link)) else {
            return (Some(entry), false);
        };
        entry.stamp = (form == Form::Link || is_stamped).then(|| Stamp::of(path, &stat));
        let is_rewritten = before.is_some_and(|before| match before.stamp {
            Some(stamp) => !stamp.still_fits(path, &stat),
            None => stat.may_be_newer_than(self.synced),
        });
        (Some(entry), is_rewritten)
    }
}

//! Finds all that must be left out of the grants, anywhere under the roots. A name cannot appear without
//! moving its directory's times, so a directory whose times stand still is not listed again.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jail_helper::{Dir, FileKind, Times};
use policies::ignored::{is_dependency_dir, is_importable};
use policies::{Names, SecretList, git_data, is_git_dir};
use protocol::config::Limits;
use protocol::is_notebook;
use protocol::{Code, Result};

/// Views of other processes and of devices, which only a root of `/` would reach.
const KERNEL_DIRS: [&str; 3] = ["/proc", "/sys", "/dev"];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Dir,
    File,
    /// A file that a source can import, which is withheld if git ignores it.
    Data,
    /// A symlink with a name that a language reads.
    Link,
    /// A secret, git's data, a FIFO or device that would hang a reader, or a directory that cannot be listed.
    Hidden,
    TooLarge,
}

pub type Entry = (PathBuf, Kind, u64);

pub struct Survey {
    pub tops: Vec<PathBuf>,
    pub secrets: SecretList,
    /// The files that matter to a language.
    pub inputs: Names,
    pub limits: Limits,
    /// Each directory's times, and its entries other than plain files.
    pub dirs: HashMap<PathBuf, (Option<Times>, Vec<Entry>)>,
}

impl Survey {
    pub fn renew(&mut self) -> Result<()> {
        let mut known = std::mem::take(&mut self.dirs);
        let (mut pending, mut count) = (self.tops.clone(), 0);
        while let Some(dir) = pending.pop() {
            let times = jail_helper::stat_path(&dir).ok().and_then(|stat| stat.settled_times());
            // A file can shrink without a change to its directory.
            let is_current = |(then, entries): &(_, Vec<Entry>)| {
                times.is_some() && *then == times && entries.iter().all(|entry| entry.1 != Kind::TooLarge)
            };
            let mut entries =
                known.remove(&dir).filter(is_current).map_or_else(|| self.list(&dir), |known| known.1);
            count += entries.len();
            if count > self.limits.tree_entries as usize {
                return Err(Code::LimitExceeded.because("the roots hold too many files. Choose a narrower root, or raise limits.tree_entries in config.toml"));
            }
            entries.retain(|entry| entry.1 != Kind::File);
            pending.extend(entries.iter().filter(|entry| entry.1 == Kind::Dir).map(|entry| entry.0.clone()));
            self.dirs.insert(dir, (times, entries));
        }
        Ok(())
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.dirs.values().flat_map(|(_, entries)| entries)
    }

    /// A directory that is there but cannot be listed is its own hidden entry.
    pub fn list(&self, dir: &Path) -> Vec<Entry> {
        let handle = Dir::open_canonical(dir).and_then(|dir| dir.open_dir(Path::new(""))).ok();
        let handle = handle.filter(|_| !KERNEL_DIRS.iter().any(|kernels| dir.as_os_str() == *kernels));
        let Some((items, handle)) = handle.and_then(|handle| Some((handle.entries().ok()?, handle))) else {
            return Vec::from_iter(
                jail_helper::stat_path(dir).map(|stat| (dir.into(), Kind::Hidden, stat.inode)),
            );
        };
        let is_in_git =
            items.iter().any(|item| item.name.eq_ignore_ascii_case("HEAD")) && git_data::has_form_at(dir);
        let own = self.tops.iter().find_map(|top| dir.strip_prefix(top).ok()).unwrap_or(dir);
        let is_dependency = own.iter().any(is_dependency_dir);
        let entry = |item: jail_helper::DirEntry| {
            let path = dir.join(&item.name);
            let is_input = self.inputs.matches(&path);
            let stat =
                (is_input || item.kind.is_none()).then(|| handle.stat(item.name.as_ref()).ok()).flatten();
            let kind = stat.map(|stat| stat.kind).or(item.kind).unwrap_or(FileKind::Other);
            let is_gits =
                is_git_dir(&item.name) || (is_in_git && git_data::owns(&item.name, kind == FileKind::Dir));
            let kind = match kind {
                FileKind::Link if is_input => Kind::Link,
                // No rule lies on a symlink, and the jail cannot connect to a socket.
                FileKind::Link | FileKind::Socket => return None,
                FileKind::Dir if !is_gits => Kind::Dir,
                _ if is_gits || kind != FileKind::File || self.secrets.matches(&path) => Kind::Hidden,
                _ if is_input && stat.is_some_and(|stat| stat.bytes > self.limits.file_mb.bytes()) => {
                    Kind::TooLarge
                }
                _ if is_input && !is_dependency && (is_importable(&path) || is_notebook(&path)) => Kind::Data,
                _ => Kind::File,
            };
            Some((path, kind, item.inode))
        };
        items.into_iter().filter_map(entry).collect()
    }
}

//! Lists a subtree and gives each entry its kind, following no symlink.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, UNIX_EPOCH};

use jail_helper::{Dir, FileKind, Stat, Watcher};
use policies::{Names, SecretList, git_data, is_git_dir};
use protocol::config::Limits;
use protocol::{Code, Result};

use super::entry::{Entry, Kind};

/// Views of other processes and of devices, which only a root of `/` would reach.
const KERNEL_DIRS: [&str; 3] = ["/proc", "/sys", "/dev"];
const MAX_THREADS: usize = 8;
/// Fewer are listed sooner than a thread starts.
const DIRS_PER_THREAD: usize = 16;

pub struct Walk<'a> {
    pub top: &'a Path,
    pub handle: Dir,
    pub secrets: &'a SecretList,
    /// The files that matter to a language.
    pub inputs: &'a Names,
    pub limits: Limits,
    /// How many more entries the tree may hold.
    pub room: usize,
    /// Without one, stamps are all that shows a change.
    pub watcher: Option<&'a Watcher>,
}

#[derive(Default)]
struct Listing {
    found: Vec<(OsString, Entry)>,
    /// Each gets its entry when it is listed.
    dirs: Vec<PathBuf>,
}

impl Listing {
    fn keep(&mut self, path: PathBuf, entry: Entry) {
        match entry.kind {
            Kind::Dir => self.dirs.push(path),
            _ => self.found.push((path.into(), entry)),
        }
    }

    fn add(&mut self, other: Self) {
        self.found.extend(other.found);
        self.dirs.extend(other.dirs);
    }
}

impl Walk<'_> {
    /// The entry at a path, if there is one, and all beneath it. A directory precedes its entries,
    /// since whether a provider can reach them depends on it.
    pub fn subtree(&self, start: &Path) -> Result<Vec<(OsString, Entry)>> {
        let mut all = Listing::default();
        if start == self.top {
            all.dirs.push(start.to_path_buf());
        } else if let Some(entry) = start
            .parent()
            .and_then(|dir| self.open_dir(dir))
            .and_then(|dir| self.stat(&dir, start, has_git_form(&dir)))
        {
            all.keep(start.to_path_buf(), entry);
        }
        let seen = AtomicUsize::new(all.dirs.len());
        while !all.dirs.is_empty() {
            let level = std::mem::take(&mut all.dirs);
            all.add(self.list_all(&level, &seen));
            if seen.load(Ordering::Relaxed) > self.room {
                return Err(Code::LimitExceeded.because(format!(
                    "{} holds more than {} files and directories. Choose a narrower root, or raise \
                     limits.tree_entries in config.toml",
                    self.top.display(),
                    self.limits.tree_entries
                )));
            }
        }
        Ok(all.found)
    }

    /// Every first answer waits for the walk, so it takes several cores. It stops once `seen` exceeds the room.
    fn list_all(&self, dirs: &[PathBuf], seen: &AtomicUsize) -> Listing {
        let next = AtomicUsize::new(0);
        let work = || {
            let mut listing = Listing::default();
            while seen.load(Ordering::Relaxed) <= self.room
                && let Some(dir) = dirs.get(next.fetch_add(1, Ordering::Relaxed))
            {
                let Some((own, inside)) = self.list(dir).or_else(|| unlisted(dir)) else { continue };
                seen.fetch_add(inside.found.len() + inside.dirs.len(), Ordering::Relaxed);
                listing.found.push((dir.into(), own));
                listing.add(inside);
            }
            listing
        };
        let threads = match dirs.len() / DIRS_PER_THREAD {
            0 | 1 => 1,
            worthwhile => {
                thread::available_parallelism().map_or(1, usize::from).min(worthwhile).min(MAX_THREADS)
            }
        };
        thread::scope(|scope| {
            let helpers: Vec<_> =
                (1..threads).filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
            let mut listing = work();
            for helper in helpers {
                listing.add(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            listing
        })
    }

    /// A directory's own entry, and what it holds.
    fn list(&self, path: &Path) -> Option<(Entry, Listing)> {
        if KERNEL_DIRS.iter().any(|dir| path.as_os_str() == *dir) {
            return None;
        }
        let dir = self.open_dir(path)?;
        // Watching first leaves no moment in which a change is neither listed nor reported.
        let watch = self.watcher.and_then(|watcher| watcher.watch(&dir, path));
        let own = Entry { watch, ..Entry::new(Kind::Dir, dir.stat(Path::new("")).ok()?.inode) };
        let mut inside = Listing::default();
        let items = dir.entries().ok()?;
        let is_in_git = items.iter().any(|item| item.name.eq_ignore_ascii_case("HEAD")) && has_git_form(&dir);
        for item in items {
            let child = path.join(&item.name);
            let entry = match item.kind.filter(|_| !is_in_git) {
                Some(FileKind::Dir) if !is_git_dir(&item.name) => Some(Entry::new(Kind::Dir, item.inode)),
                Some(FileKind::File) if self.needs_no_stat(&child) => {
                    Some(Entry::new(Kind::File, item.inode))
                }
                _ => self.stat(&dir, &child, is_in_git),
            };
            if let Some(entry) = entry {
                inside.keep(child, entry);
            }
        }
        Some((own, inside))
    }

    fn needs_no_stat(&self, file: &Path) -> bool {
        let is_git = file.file_name().is_some_and(is_git_dir);
        self.watcher.is_some() && !is_git && !self.inputs.matches(file) && !self.secrets.matches(file)
    }

    /// `is_in_git` says that the directory has the form of git's own, under another name than `.git`.
    fn stat(&self, dir: &Dir, path: &Path, is_in_git: bool) -> Option<Entry> {
        let name = path.file_name()?;
        let stat = match dir.stat(name.as_ref()) {
            Ok(stat) => stat,
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            Err(_) => return Some(Entry::new(Kind::Withheld, 0)),
        };
        let too_large = stat.bytes > self.limits.file_mb.bytes() && self.inputs.matches(path);
        let is_gits = is_in_git && git_data::owns(name, stat.kind == FileKind::Dir);
        let kind = match stat.kind {
            FileKind::Dir if is_git_dir(name) || is_gits => Kind::GitDir,
            FileKind::File if is_git_dir(name) => Kind::GitFile,
            // Locks come and go with every git command. What is no entry is granted to nobody here.
            FileKind::File if is_gits && path.extension().is_some_and(|ending| ending == "lock") => {
                return None;
            }
            FileKind::File if is_gits && !self.secrets.matches(path) => Kind::GitFile,
            FileKind::Dir => Kind::Dir,
            FileKind::Link => Kind::Link,
            FileKind::File if !too_large && !self.secrets.matches(path) => Kind::File,
            // Opening one fails, and the jail cannot connect to it.
            FileKind::Socket => return None,
            _ => Kind::Withheld,
        };
        let mut entry = Entry::new(kind, stat.inode);
        if matches!(kind, Kind::File | Kind::Link) {
            entry.stamp = hash((stat.bytes, stat.modified, stat.changed));
        }
        if kind == Kind::File && self.watcher.is_none() && is_within_clock_tick(&stat) {
            entry.digest = self.digest(path);
        }
        Some(entry)
    }

    pub fn digest(&self, file: &Path) -> Option<u64> {
        let file = self.handle.open_file(file.strip_prefix(self.top).ok()?).ok()?;
        let mut content = Vec::new();
        file.take(self.limits.file_mb.bytes()).read_to_end(&mut content).ok()?;
        Some(hash(content))
    }

    fn open_dir(&self, path: &Path) -> Option<Dir> {
        self.handle.open_dir(path.strip_prefix(self.top).ok()?).ok()
    }
}

fn has_git_form(dir: &Dir) -> bool {
    git_data::has_form(|name| dir.stat(name.as_ref()).ok().map(|stat| stat.kind == FileKind::Dir))
}

/// A directory that is merely gone needs no rule, and its parent's watch reports it.
fn unlisted(dir: &Path) -> Option<(Entry, Listing)> {
    let gone = dir.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
    (!gone).then(|| (Entry::new(Kind::Withheld, 0), Listing::default()))
}

fn is_within_clock_tick(stat: &Stat) -> bool {
    let (seconds, nanoseconds) = stat.changed;
    // Some filesystems keep times to two seconds; the others follow the kernel's tick.
    let tick = if nanoseconds == 0 { Duration::from_secs(3) } else { Duration::from_millis(50) };
    let changed = UNIX_EPOCH + Duration::new(seconds.unsigned_abs(), nanoseconds as u32);
    !changed.elapsed().is_ok_and(|age| age > tick)
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

//! The locks and journals of writes, in the user's data directory.
//!
//! A journal is two lines of JSON: the roots that a change touches, then the change. It is on disk
//! before the first file is touched, and is removed once the change is whole or rolled back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Component, Path, PathBuf};

use jail_helper::make_private_dirs;
use protocol::ipc::Session;
use protocol::write::Change;
use protocol::{Code, Error, Result};
use sha2::{Digest, Sha256};

use super::change;

const JOURNALS: &str = "journals";
const LOCKS: &str = "locks";
const ORIGINALS: &str = "originals";

/// The right to write under a session's roots, which no other process has meanwhile.
pub struct Turn {
    _locks: Vec<File>,
}

impl Turn {
    pub async fn take(session: &Session) -> Result<Self> {
        let dir = subdir(session, LOCKS)?;
        // Sharing the ancestors' locks keeps out a writer whose root holds ours. One order for all
        // rules out a deadlock.
        let ancestors = session.roots.iter().flat_map(|root| root.ancestors());
        let wanted: BTreeMap<_, _> =
            ancestors.map(|path| (path.to_path_buf(), session.roots.contains(path))).collect();
        let lock = move |(path, is_root): (PathBuf, bool)| {
            let file = File::create(dir.join(name_of(&path)))?;
            if is_root { file.lock() } else { file.lock_shared() }.map(|()| file)
        };
        let locking = blocking(move || wanted.into_iter().map(lock).collect());
        let patience = session.config.limits.answer_seconds.duration();
        let locks = tokio::time::timeout(patience, locking).await.map_err(|_| {
            Code::WriteFailed.because("another write under this root has not ended. Call again")
        })?;
        Ok(Self { _locks: locks? })
    }
}

pub struct Journal {
    path: PathBuf,
    roots: BTreeSet<PathBuf>,
}

impl Journal {
    pub async fn begin(session: &Session, change: &Change) -> Result<Self> {
        let dir = subdir(session, JOURNALS)?;
        let mut roots = session.roots.clone();
        roots.retain(|root| change::paths(change).any(|path| path.starts_with(root)));
        let first =
            roots.first().ok_or_else(|| Code::InvalidArgument.because("there is nothing to write"))?;
        let journal = Self { path: dir.join(name_of(first)).with_extension("json"), roots };
        let text = format!("{}\n{}\n", serde_json::json!(journal.roots), serde_json::json!(change));
        let path = journal.path.clone();
        blocking(move || save(&path, &text)).await.map(|()| journal)
    }

    /// Those whose roots hold, or lie under, one of the session's.
    pub fn touching(session: &Session) -> Vec<Self> {
        let entries = session.writes_dir.iter().flat_map(|dir| fs::read_dir(dir.join(JOURNALS))).flatten();
        let read = |path: PathBuf| {
            let header = BufReader::new(File::open(&path).ok()?).lines().next()?.ok()?;
            Some(Self { roots: serde_json::from_str(&header).ok()?, path })
        };
        let overlaps = |theirs: &PathBuf| {
            session.roots.iter().any(|ours| ours.starts_with(theirs) || theirs.starts_with(ours))
        };
        let paths = entries.flatten().map(|entry| entry.path());
        let saved = paths.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
        saved.filter_map(read).filter(|journal| journal.roots.iter().any(overlaps)).collect()
    }

    pub fn lies_within(&self, session: &Session) -> bool {
        self.roots.iter().all(|theirs| session.roots.iter().any(|ours| theirs.starts_with(ours)))
    }

    pub fn change(&self) -> Result<Change> {
        let text = fs::read_to_string(&self.path).map_err(failure)?;
        serde_json::from_str(text.lines().nth(1).unwrap_or_default()).map_err(|error| failure(error.into()))
    }

    pub fn warning(&self) -> String {
        let roots: Vec<_> = self.roots.iter().map(|root| format!("--root {}", root.display())).collect();
        format!(
            "An earlier write was cut short, so files may be half changed. Any call with --allow-writes and {} \
             rolls it back from {}.",
            roots.join(" "),
            self.path.display()
        )
    }

    /// Saves what some files held before the change, and returns the directory.
    pub fn keep_originals(&self, change: &Change, files: &[PathBuf]) -> Result<PathBuf> {
        let keep = || {
            let parent = self.path.ancestors().nth(2).ok_or(io::ErrorKind::NotFound)?.join(ORIGINALS);
            make_private_dirs(&parent)?;
            let dir = tempfile::Builder::new().prefix("").tempdir_in(parent)?.keep();
            for rewrite in change.rewrites.iter().filter(|rewrite| files.contains(&rewrite.file)) {
                let names = rewrite.file.components().filter(|step| matches!(step, Component::Normal(_)));
                let copy = dir.join(PathBuf::from_iter(names));
                make_private_dirs(copy.parent().unwrap_or(&dir))?;
                rewrite.before.iter().try_for_each(|before| save(&copy, before))?;
            }
            Ok(dir)
        };
        keep().map_err(failure)
    }

    pub fn end(&self) -> Result<()> {
        fs::remove_file(&self.path).map_err(failure)
    }
}

/// The file appears whole or not at all. A crash leaves a draft, which the next one replaces.
fn save(path: &Path, text: &str) -> io::Result<()> {
    let draft = path.with_added_extension("draft");
    let write = || {
        let mut file = File::create(&draft)?;
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        fs::rename(&draft, path)?;
        jail_helper::sync_dir(path.parent().unwrap_or(path))
    };
    write().inspect_err(|_| [&*draft, path].into_iter().for_each(|made| drop(fs::remove_file(made))))
}

fn subdir(session: &Session, name: &str) -> Result<PathBuf> {
    let unusable = |cause| {
        Code::InvalidConfiguration.because(format!(
            "{cause}, so no journal can be kept. Set GLOVEBOX_DATA_DIR to a directory outside the roots"
        ))
    };
    let dir = session.writes_dir.as_ref().ok_or_else(|| unusable("there is no data directory"))?.join(name);
    // A repository must not be able to plant a journal. A root that holds the home is the user's own.
    let real = crate::boundary::follow_symlinks(&dir)?;
    let holds_home = |root: &Path| session.home.as_ref().is_some_and(|home| home.starts_with(root));
    if session.roots.iter().any(|root| real.starts_with(root) && !holds_home(root)) {
        return Err(unusable("the data directory lies under a root"));
    }
    make_private_dirs(&dir).map(|()| dir).map_err(failure)
}

fn name_of(dir: &Path) -> String {
    hex::encode(&Sha256::digest(dir.as_os_str().as_encoded_bytes())[..16])
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(io::Error::other).flatten().map_err(failure)
}

fn failure(error: io::Error) -> Error {
    Code::WriteFailed.because(format!(
        "cannot use the journal in the data directory: {error}. Free some space there, or set GLOVEBOX_DATA_DIR"
    ))
}

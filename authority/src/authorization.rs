//! Requests to add a root. Each is for one directory, can be used once, and soon expires.
//!
//! The requests live in one connection's memory. A note in the runtime directory lets
//! `glovebox authorize` show one to the user and mark it as approved.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs, io};

use jail_helper::{Dir, Stat};
use protocol::{Code, Error, RealPath, Result};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{directory, protected, settings};

const MAX_PENDING: usize = 32;
const APPROVED: &str = "approved";

#[derive(Default)]
pub struct Requests(Mutex<HashMap<String, Request>>);

pub struct Request {
    pub root: PathBuf,
    /// Holding the directory open keeps its inode's number from going to another.
    handle: Dir,
    pub expires: Instant,
    /// Names the question that was put to the host, so that no other answer counts.
    pub question: Option<String>,
    note: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct Note {
    pub root: PathBuf,
    expires: SystemTime,
}

pub fn invalid(cause: impl std::fmt::Display) -> Error {
    Code::WorkspaceRootAuthorizationInvalid
        .because(format!("{cause}. The roots are unchanged. Prepare a new request"))
}

fn expired() -> Error {
    Code::WorkspaceRootAuthorizationExpired
        .because("the request has expired. The roots are unchanged. Prepare a new one")
}

fn check_breadth(root: &Path) -> Result<()> {
    if env::home_dir().is_none_or(|home| home.real_path().is_err()) {
        return Err(Code::WorkspaceRootAuthorizationUnavailable.because(
            "the home directory cannot be resolved, so it cannot be protected. Set HOME, or pass --root DIR",
        ));
    }
    protected::reason(root).map_or(Ok(()), |reason| {
        Err(Code::WorkspaceRootTooBroad
            .because(format!("{} is {reason}. Choose a project's directory", root.display())))
    })
}

impl Requests {
    fn pending(&self) -> MutexGuard<'_, HashMap<String, Request>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the request's id and the canonical root.
    pub fn prepare(&self, spelled: &Path, lifetime: Duration) -> Result<(String, PathBuf)> {
        if !spelled.is_absolute() {
            return Err(Code::InvalidArgument.because("`root` must be an absolute path"));
        }
        let root = directory(spelled).map_err(invalid)?;
        check_breadth(&root)?;
        let handle =
            Dir::open_canonical(&root).map_err(|error| invalid(format!("{}: {error}", root.display())))?;
        let id = Uuid::new_v4().to_string();
        let note = Note { root: root.clone(), expires: SystemTime::now() + lifetime }.write(&id).ok();
        let mut requests = self.pending();
        if requests.len() >= MAX_PENDING {
            let oldest = requests.iter().min_by_key(|(_, request)| request.expires).map(|(id, _)| id.clone());
            requests.retain(|id, _| Some(id) != oldest.as_ref());
        }
        let request =
            Request { root: root.clone(), handle, expires: Instant::now() + lifetime, question: None, note };
        requests.insert(id.clone(), request);
        Ok((id, root))
    }

    /// Uses a request up, whether or not it is good.
    pub fn take(&self, id: &str, root: &Path) -> Result<Request> {
        let request = self
            .pending()
            .remove(id)
            .ok_or_else(|| invalid("this connection has no such request, or it was used"))?;
        if root != request.root {
            return Err(invalid("`root` is not the canonicalRoot of this request"));
        }
        request.verify()?;
        Ok(request)
    }

    /// Keeps a request while the user has yet to answer.
    pub fn put_back(&self, id: String, request: Request) {
        self.pending().insert(id, request);
    }
}

impl Request {
    /// Checks that it has not expired, and that the path still leads to the same directory.
    pub fn verify(&self) -> Result<()> {
        if Instant::now() >= self.expires {
            return Err(expired());
        }
        check_breadth(&self.root)?;
        let identity = |stat: io::Result<Stat>| stat.ok().map(|dir| dir.identity());
        let is_same = directory(&self.root).as_ref() == Ok(&self.root)
            && identity(jail_helper::stat_path(&self.root)) == identity(self.handle.stat(Path::new("")));
        if is_same {
            Ok(())
        } else {
            Err(invalid("the directory was replaced after the request was prepared"))
        }
    }

    pub fn is_approved_at_terminal(&self) -> bool {
        self.note.as_ref().is_some_and(|note| note.with_extension(APPROVED).exists())
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        for file in self.note.iter().flat_map(|note| [note.clone(), note.with_extension(APPROVED)]) {
            let _ = fs::remove_file(file);
        }
    }
}

impl Note {
    fn path(id: &str) -> anyhow::Result<PathBuf> {
        let id = Uuid::parse_str(id.trim())?;
        Ok(settings::runtime_dir()?.subdir("requests")?.join(id.to_string()))
    }

    fn write(&self, id: &str) -> anyhow::Result<PathBuf> {
        let path = Self::path(id)?;
        fs::write(&path, serde_json::to_vec(self)?)?;
        Ok(path)
    }

    pub fn read(id: &str) -> Result<Self> {
        let note = Self::path(id).and_then(|path| Ok(serde_json::from_slice::<Self>(&fs::read(path)?)?));
        let note = note.map_err(|_| invalid("there is no such request, or it was used"))?;
        if note.expires <= SystemTime::now() { Err(expired()) } else { Ok(note) }
    }

    pub fn approve(id: &str) -> anyhow::Result<()> {
        Self::read(id)?;
        let path = Self::path(id)?;
        Ok(fs::rename(&path, path.with_extension(APPROVED))?)
    }
}

//! A frontend's present roots, and the connection that holds their snapshot.

mod dial;
pub mod git_settings;
mod link;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use analysis::Memo;
use authority::{Finder, JailFlags, Launch, Offered, settings};
pub use dial::{Dialer, running_daemon, start_daemon};
use jail_helper::StopRequest;
pub use link::{Link, Progress};
use protocol::ipc::{Release, Session};
use protocol::{Code, Result};
use supervisor::UnderWay;

use crate::lock;

pub struct Workspace {
    /// A bad flag or configuration file is reported by every call, so that a host can show it.
    launch: Mutex<Result<Arc<Launch>>>,
    flags: JailFlags,
    pub allows_writes: bool,
    is_private: bool,
    writes: UnderWay,
    dialer: Dialer,
    added: Mutex<Added>,
    attached: tokio::sync::Mutex<Option<Arc<Attached>>>,
    rootless: OnceLock<Box<Workspace>>,
}

/// The roots that came after the launch.
#[derive(Clone, Default, PartialEq)]
struct Added {
    host_uris: Vec<String>,
    from_host: Offered,
    authorized: BTreeSet<PathBuf>,
}

/// Everything that lasts as long as one snapshot.
pub struct Attached {
    added: Added,
    launch: Arc<Launch>,
    session: Session,
    pub finder: Finder,
    pub link: Link,
    pub memo: Arc<Memo>,
}

impl Workspace {
    pub fn new(flags: JailFlags, use_daemon: bool) -> Self {
        let (added, attached) = Default::default();
        Self {
            launch: Mutex::new(Launch::new(flags.clone()).map(Arc::new)),
            flags,
            allows_writes: false,
            is_private: false,
            writes: UnderWay::default(),
            dialer: Dialer::new(use_daemon),
            added,
            attached,
            rootless: OnceLock::new(),
        }
    }

    pub fn allowing_writes(self, allows_writes: bool) -> Self {
        Self { allows_writes, ..self }
    }

    /// One with the same flags, whose snapshot and providers no other connection shares.
    pub fn private_twin(&self) -> Self {
        Self { is_private: true, ..Self::new(self.flags.clone(), self.dialer.use_daemon) }
    }

    /// It is made anew while it is faulty, and once the user has edited a policy.
    pub fn launch(&self) -> Result<Arc<Launch>> {
        let mut launch = lock(&self.launch);
        if !launch.as_ref().is_ok_and(|launch| launch.has_present_policies()) {
            *launch = Launch::new(self.flags.clone()).map(Arc::new);
        }
        launch.clone()
    }

    /// A workspace over an empty directory, for a tool that reads no file but still needs a jail.
    pub fn rootless(&self) -> Result<&Self> {
        let empty = settings::runtime_dir()?.subdir("empty").map_err(|error| {
            Code::NoWorkspaceRoot
                .because(format!("cannot write in the runtime directory: {error}. Pass --root DIR"))
        })?;
        let flags = JailFlags { roots: vec![empty], reads: Vec::new(), ..self.launch()?.flags.clone() };
        Ok(self.rootless.get_or_init(|| Box::new(Self::new(flags, self.dialer.use_daemon))))
    }

    pub fn set_host_roots(&self, uris: Vec<String>) {
        let mut added = lock(&self.added);
        if added.host_uris != uris || added.from_host.has_refusals() {
            added.from_host = Offered::by_host(&uris);
            added.host_uris = uris;
        }
    }

    pub fn authorize(&self, root: PathBuf) {
        lock(&self.added).authorized.insert(root);
    }

    /// Whether an answer from this snapshot may still be given.
    pub fn is_current(&self, attached: &Attached) -> bool {
        *lock(&self.added) == attached.added
    }

    /// The snapshot of the present roots. An earlier one is given up first.
    pub async fn attach(&self) -> Result<Arc<Attached>> {
        let mut attached = self.attached.lock().await;
        let ignore_files = |session: &Session| git_settings::ignore_files(&session.roots);
        let launch = lock(&self.launch).clone()?;
        let is_as_launched = |known: &Attached| Arc::ptr_eq(&known.launch, &launch);
        if let Some(known) =
            attached.as_ref().filter(|it| self.is_current(it) && is_as_launched(it) && it.link.is_open())
            && known.session.git_ignore_files == ignore_files(&known.session)
        {
            return Ok(known.clone());
        }
        let added = lock(&self.added).clone();
        let old = attached.take();
        let session = match &old {
            Some(old) if old.added == added && is_as_launched(old) => Ok(old.session.clone()),
            _ => launch.session(&added.from_host, &added.authorized),
        };
        let session = session.map(|session| Session { git_ignore_files: ignore_files(&session), ..session });
        if let Some(old) = old {
            // Giving up a snapshot or a link would lose the reply to a write.
            self.writes.ended().await;
            if session.as_ref() != Ok(&old.session) {
                let _ = old.link.ask(Release).await;
                self.writes.ended().await;
            }
            old.link.close();
        }
        let session = session?;
        let link = self.dialer.dial(&launch.config).await?.counting(self.writes.clone());
        let private = self.is_private.then_some(0);
        link.ask(Session { allow_writes: self.allows_writes, private, ..session.clone() }).await?;
        let finder = launch.finder(&session);
        Ok(attached
            .insert(Arc::new(Attached { added, launch, session, finder, link, memo: Arc::default() }))
            .clone())
    }

    /// Completes once this process has been asked to stop and has no write under way. A process that
    /// cannot write has nothing to finish, so a signal ends it at once.
    pub fn stop_request(&self) -> std::io::Result<impl Future<Output = StopRequest>> {
        let request = self.allows_writes.then(jail_helper::stop_request).transpose()?;
        Ok(async move {
            let Some(request) = request else { return std::future::pending().await };
            let request = request.await;
            self.writes.close().await;
            request
        })
    }

    /// Waits for the writes under way, in the daemon too.
    pub async fn shut_down(&self) {
        self.writes.close().await;
        self.attached.lock().await.take();
        self.dialer.shut_down().await;
        if let Some(rootless) = self.rootless.get() {
            Box::pin(rootless.shut_down()).await;
        }
    }
}

//! Runs the gate's scan, with a supervisor of its own.

use std::collections::BTreeSet;
use std::fs;
use std::path::{self, Component, Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use analysis::{Backend, Context, Scan};
use authority::{Finder, JailFlags, Launch, Offered, directory, protected, settings};
use futures_util::future::BoxFuture;
use messages::git::UserSettings;
use messages::scan::{Head, PolicySource, ScanOptions};
use protocol::ipc::{Ending, Reply, Request, Session, Toolchain};
use protocol::{Code, RealPath, Result};
use tokio::time::Instant;

use super::{Format, Gate, Judged};
use crate::lock;
use crate::workspace::{Dialer, Link, git_settings};

/// No host waits for the gate, and the watchdog still ends a provider that hangs.
const NO_DEADLINE: Duration = Duration::from_secs(365 * 24 * 60 * 60);

struct Connection {
    link: Link,
    finder: Finder,
    missing_layers: Mutex<BTreeSet<String>>,
}

impl Backend for Connection {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Reply>> {
        Box::pin(async {
            let reply = self.link.send(request, None).await?;
            lock(&self.missing_layers).extend(reply.missing_layers.iter().cloned());
            Ok(reply)
        })
    }

    fn progress(&self, _: String) {}

    fn find_toolchain<'a>(&'a self, language: &'a str) -> BoxFuture<'a, Result<Toolchain, String>> {
        Box::pin(self.finder.find_for(language))
    }

    fn git_settings(&self, repository: &Path) -> UserSettings {
        git_settings::of(repository)
    }
}

impl Gate {
    pub(super) async fn judge(&self) -> Result<Judged> {
        let (dir, session, finder) = self.session()?;
        let mut options = self.options(&session.roots)?;
        // Its fingerprints are the same whether or not a clone lies around it.
        options.stands_alone = !options.names_a_revision() && !self.has_root_around(&dir);
        let dialer = Dialer::new(false);
        let judged = async {
            let link = dialer.dial(&session.config).await?;
            link.ask(session.clone()).await?;
            let connection = Arc::new(Connection { link, finder, missing_layers: Mutex::default() });
            let deadline = Instant::now() + NO_DEADLINE;
            let cx =
                Context::begin(connection.clone(), Arc::default(), deadline, &Default::default()).await?;
            let report =
                analysis::scan(&cx, Scan::Directory { path: dir, options, diagnostics: self.diagnostics })
                    .await;
            if cx.end().await? == Ending::Void {
                return Err(Code::ProviderFailed
                    .because("a secret appeared while the providers worked. Run the gate again"));
            }
            Ok(Judged { report: report?, missing_layers: lock(&connection.missing_layers).clone() })
        };
        let judged = judged.await;
        dialer.shut_down().await;
        judged
    }

    /// The directory to judge, and a session with one root: the `--root` around it, its clone, or itself.
    fn session(&self) -> Result<(PathBuf, Session, Finder)> {
        let named = match (&self.dir, &self.jail.roots[..]) {
            (Some(dir), _) | (None, [dir]) => Some(dir.as_path()),
            (None, []) => None,
            _ => {
                return Err(
                    Code::InvalidArgument.because("there are several roots. Name the directory to judge")
                );
            }
        };
        let spelled = named.unwrap_or(Path::new("."));
        let dir = directory(spelled).map_err(|cause| Code::InvalidArgument.because(cause))?;
        if let Some(reason) = protected::reason(&dir).filter(|_| named.is_none()) {
            return Err(Code::NoWorkspaceRoot
                .because(format!("the working directory is {reason}. Name the directory to judge")));
        }
        let clone = clone_around(&dir).filter(|_| !self.has_root_around(&dir));
        let mut root = clone.map_or((spelled, dir.clone()), |top| (top, top.into()));
        for flagged in &self.jail.roots {
            let real = directory(flagged)
                .map_err(|cause| Code::NoWorkspaceRoot.because(format!("--root {cause}")))?;
            if root.1.starts_with(&real) {
                root = (flagged, real);
            }
        }
        let (spelled, real) = root;
        let launch = Launch::new(JailFlags { roots: vec![spelled.into()], ..self.jail.clone() })?;
        let session = launch.session(&Offered::default(), &BTreeSet::new())?;
        let finder = launch.finder(&session);
        Ok((dir, Session { roots: [real].into(), scan_only: !self.diagnostics, ..session }, finder))
    }

    fn has_root_around(&self, dir: &Path) -> bool {
        self.jail.roots.iter().any(|root| directory(root).is_ok_and(|root| dir.starts_with(root)))
    }

    fn options(&self, roots: &BTreeSet<PathBuf>) -> Result<ScanOptions> {
        let head = match &self.head {
            Some(revision) => Head::Revision(revision.clone()),
            // Git sets it for a hook, since `commit -a` and `commit FILE` use an index of their own.
            None if self.staged => Head::Staged { index: settings::variable("GIT_INDEX_FILE") },
            None => Head::WorkingTree,
        };
        Ok(ScanOptions {
            base: self.base.clone(),
            head,
            policy: self.policy.as_ref().map_or(Ok(PolicySource::Base), |file| policy_source(file, roots))?,
            accept: self.accept.clone(),
            mode: self.mode,
            sensitivity: self.sensitivity,
            hashes_lines: self.format == Format::Sarif,
            ..ScanOptions::default()
        })
    }
}

/// The top of the clone that the directory lies in, unless that is itself or too broad to be a root.
fn clone_around(dir: &Path) -> Option<&Path> {
    let top = dir.ancestors().find(|above| above.join(".git").symlink_metadata().is_ok())?;
    (top != dir && protected::reason(top).is_none()).then_some(top)
}

/// Symlinks are followed only outside the root, or a change could swap in a policy from beyond its base.
fn policy_source(spelled: &Path, roots: &BTreeSet<PathBuf>) -> Result<PolicySource> {
    let unreadable = |error: std::io::Error| {
        Code::InvalidArgument.because(format!("--policy {} cannot be read: {error}", spelled.display()))
    };
    let is_inside = |path: &Path| roots.iter().any(|root| path.starts_with(root));
    let mut file = PathBuf::new();
    for part in path::absolute(spelled).map_err(unreadable)?.components() {
        match part {
            Component::ParentDir => drop(file.pop()),
            _ if is_inside(&file) => file.push(part),
            _ => match file.join(part).real_path() {
                Ok(real) => file = real,
                // It leads to a share or a device, which must not be opened.
                Err(error) if error.kind() == std::io::ErrorKind::InvalidInput => {
                    return Err(unreadable(error));
                }
                // A pipe, as from `<(…)`, has no canonical path.
                Err(_) => file.push(part),
            },
        }
    }
    if is_inside(&file) {
        return Ok(PolicySource::Inside(file));
    }
    let text = fs::read_to_string(&file).map_err(unreadable)?;
    Ok(PolicySource::Outside { name: file.to_string_lossy().into(), text })
}

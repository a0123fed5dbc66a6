//! A place for one provider: starts it on demand, and again after it ends.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use policies::Policy;
use protocol::ipc::Toolchain;
use protocol::retry::Retries;
use protocol::{Code, Result};

use crate::liveness::End;
use crate::provider::Provider;
use crate::{Launcher, lock};

const FIRST_BACKOFF: Duration = Duration::from_millis(25);
const MAX_BACKOFF: Duration = Duration::from_secs(5);

pub struct Slot {
    launcher: Arc<Launcher>,
    all_restarts: Arc<AtomicU64>,
    pub policy: &'static Policy,
    pub project: Option<PathBuf>,
    toolchain: Toolchain,
    starting: tokio::sync::Mutex<()>,
    /// Retries take turns, so that a request that crashes the provider fails no other twice.
    retrying: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

#[derive(Default, Clone)]
pub struct State {
    pub provider: Option<Arc<Provider>>,
    pub restarts: u32,
    pub relaunches: u32,
    /// Failures since the last answer.
    failures: u32,
}

impl Slot {
    pub fn new(
        launcher: Arc<Launcher>,
        policy: &'static Policy,
        project: Option<PathBuf>,
        toolchain: Toolchain,
        all_restarts: Arc<AtomicU64>,
    ) -> Self {
        let (starting, retrying, state) = Default::default();
        Self { launcher, policy, project, toolchain, all_restarts, starting, retrying, state }
    }

    pub fn state(&self) -> State {
        lock(&self.state).clone()
    }

    pub fn running(&self) -> Option<Arc<Provider>> {
        self.state().provider.filter(|provider| provider.liveness.ending().is_none())
    }

    /// Stops the provider once no request is using it.
    pub fn clear(&self) {
        lock(&self.state).provider = None;
    }

    /// Runs a request on a provider that is in step with the files. It is retried once after a
    /// failure, and repeated if the provider is replaced meanwhile.
    pub async fn run<T, F>(
        self: &Arc<Self>,
        retries: &Retries,
        request: impl Fn(Arc<Provider>) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<T, End>>,
    {
        let mut retry = None;
        loop {
            match self.attempt(&request).await {
                Ok(answer) => {
                    lock(&self.state).failures = 0;
                    return Ok(answer);
                }
                Err(End::Retired) if retries.allow_another() => {}
                Err(End::Retired) => break,
                Err(End::Failed(_)) if retry.is_none() => retry = Some(self.retrying.lock().await),
                Err(End::Failed(error) | End::Refused(error)) => return Err(error),
            }
        }
        Err(Code::ProviderFailed.because(format!(
            "files kept changing while the {} provider worked. Call again",
            self.policy.name
        )))
    }

    async fn attempt<T, F>(self: &Arc<Self>, request: impl Fn(Arc<Provider>) -> F) -> Result<T, End>
    where
        F: Future<Output = Result<T, End>>,
    {
        let provider = match self.usable() {
            Some(provider) => provider,
            // A task of its own, so that a cancelled request does not waste a start that others await.
            None => tokio::spawn(self.clone().start()).await.map_err(|_| End::Retired)??,
        };
        request(provider).await
    }

    /// A temp cleaner may have taken its scratch directory.
    pub fn usable(&self) -> Option<Arc<Provider>> {
        self.running().filter(|it| !it.inbox.follower.backlog.is_outdated() && it.scratch.is_dir())
    }

    async fn start(self: Arc<Self>) -> Result<Arc<Provider>, End> {
        let _turn = self.starting.lock().await;
        if let Some(provider) = self.usable() {
            return Ok(provider);
        }
        let failures = self.retire();
        if failures > 1 {
            let pause = FIRST_BACKOFF.saturating_mul(1 << failures.min(16)).min(MAX_BACKOFF);
            tracing::warn!(provider = self.policy.name, failures, ?pause, "backing off");
            tokio::time::sleep(pause).await;
        }
        crate::kept::fill(&self.launcher, self.policy, &self.toolchain).await;
        let started = Provider::start(&self.launcher, self.policy, &self.toolchain, self.project.clone())
            .await
            .map(Arc::new);
        let mut state = lock(&self.state);
        state.provider = started.as_ref().ok().cloned();
        state.failures += u32::from(matches!(started, Err(End::Failed(_))));
        self.launcher.activity.notify_one();
        started
    }

    /// Lets the last provider go, and returns the number of failures in a row.
    fn retire(&self) -> u32 {
        let mut state = lock(&self.state);
        match state.provider.take().map(|provider| provider.liveness.ending()) {
            Some(Some(End::Failed(_))) => {
                state.restarts += 1;
                state.failures += 1;
                self.all_restarts.fetch_add(1, Ordering::Relaxed);
            }
            Some(_) => state.relaunches += 1,
            None => {}
        }
        state.failures
    }
}

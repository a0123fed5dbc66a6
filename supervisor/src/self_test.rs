//! Tries the jail before anything is trusted to it. A layer can be accepted by the kernel and still
//! enforce nothing.

use std::sync::Arc;
use std::time::Duration;

use jail_helper::probe::{self, Trial};
use protocol::config::Jail;
use protocol::{Code, Result};
use tokio::sync::Mutex;

use crate::Scratch;
use crate::scratch::no_scratch;

const PATIENCE: Duration = Duration::from_secs(60);

/// One for each configuration of the jail.
pub struct SelfTest {
    jail: Jail,
    scratch: Scratch,
    /// A test that could not run is tried again.
    trial: Mutex<Option<Trial>>,
}

impl SelfTest {
    /// Begins at once, so that it runs beside the first walk of the roots.
    pub fn start(jail: Jail, scratch: Scratch) -> Arc<Self> {
        let test = Arc::new(Self { jail, scratch, trial: Mutex::default() });
        let early = test.clone();
        tokio::spawn(async move { early.trial().await });
        test
    }

    async fn trial(&self) -> Result<Trial> {
        let mut known = self.trial.lock().await;
        if let Some(trial) = &*known {
            return Ok(trial.clone());
        }
        let dir = self.scratch.child().map_err(no_scratch)?;
        let trial =
            tokio::time::timeout(PATIENCE, probe::trial(dir.path(), self.jail)).await.map_err(|_| {
                Code::JailUnavailable.because("the jail's self-test did not end. Run `glovebox doctor`")
            })??;
        tracing::info!(layers = %trial.layers, allowed = trial.allowed().count(), "tested the jail");
        Ok(known.insert(trial).clone())
    }

    pub async fn has_broker(&self, accept_weak_jail: bool) -> Result<bool> {
        let trial = self.trial().await.map(|trial| trial.has_broker());
        if accept_weak_jail { Ok(trial.unwrap_or(false)) } else { trial }
    }

    /// Refuses a jail that is weak, unless the user accepts that. Then it names what is missing.
    pub async fn admit(&self, accept_weak_jail: bool) -> Result<Vec<String>> {
        let trial = match self.trial().await {
            Err(_) if accept_weak_jail => return Ok(vec!["a self-test".into()]),
            trial => trial?,
        };
        let allowed = trial.allowed().collect::<Vec<_>>().join(", ");
        // An absent layer explains what got through, and has a remedy.
        let (missing, refusal) = match trial.layers.refusal() {
            Some(refusal) => (trial.layers.missing().map(|layer| layer.name.clone()).collect(), refusal),
            None if allowed.is_empty() => return Ok(Vec::new()),
            None => (
                vec![format!("these denials: {allowed}")],
                format!(
                    "the jail failed its self-test: a jailed process can {allowed}. Run `glovebox doctor`, or pass \
                     --accept-weak-jail to run all the same"
                ),
            ),
        };
        if accept_weak_jail { Ok(missing) } else { Err(Code::JailUnavailable.because(refusal)) }
    }

    /// Returns once no probe is running.
    pub async fn settled(&self) {
        drop(self.trial.lock().await);
    }
}

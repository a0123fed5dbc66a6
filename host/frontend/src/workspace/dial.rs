//! Reaches a supervisor: the daemon, started if need be, or one in this process.

use std::sync::{Arc, Mutex};

use authority::settings;
use protocol::config::{self, Config, Seconds};
use protocol::{Code, Result};
use supervisor::{Supervisor, daemon};

use super::Link;
use crate::lock;

const PIPE_BYTES: usize = 1 << 18;
/// A daemon that was found running can idle out before it is reached.
const START_ATTEMPTS: usize = 3;

pub struct Dialer {
    pub use_daemon: bool,
    own: Mutex<Option<Arc<Supervisor>>>,
}

impl Dialer {
    pub fn new(use_daemon: bool) -> Self {
        Self { use_daemon, own: Mutex::default() }
    }

    pub async fn dial(&self, config: &Config) -> Result<Link> {
        if self.use_daemon && lock(&self.own).is_none() {
            match start_daemon(config).await {
                Ok(link) => return Ok(link),
                Err(error) => tracing::warn!("running the supervisor in this process: {}", error.message),
            }
        }
        let (ours, theirs) = tokio::io::duplex(PIPE_BYTES);
        tokio::spawn(self.own_supervisor(config)?.serve(theirs));
        Ok(Link::over(ours))
    }

    pub fn own_supervisor(&self, config: &Config) -> Result<Arc<Supervisor>> {
        let mut own = lock(&self.own);
        if let Some(supervisor) = &*own {
            return Ok(supervisor.clone());
        }
        let settings = config::Daemon { idle_seconds: Seconds(u32::MAX), ..config.daemon };
        let supervisor = Supervisor::new(settings::runtime_dir().ok().as_ref(), settings)?;
        let housekeeper = supervisor.clone();
        tokio::spawn(async move { housekeeper.keep_house().await });
        Ok(own.insert(supervisor).clone())
    }

    /// Leaves no process and no scratch directory behind.
    pub async fn shut_down(&self) {
        let own = lock(&self.own).take();
        if let Some(supervisor) = own {
            supervisor.stop();
            supervisor.shut_down().await;
        }
    }
}

pub async fn running_daemon() -> Result<Option<Link>> {
    Ok(daemon::connect(&settings::runtime_dir()?).await.ok().map(Link::over))
}

pub async fn start_daemon(config: &Config) -> Result<Link> {
    for _ in 0..START_ATTEMPTS {
        if let Some(link) = running_daemon().await? {
            return Ok(link);
        }
        crate::daemon::spawn(&crate::daemon::options(config)).await?;
    }
    Err(Code::DaemonUnavailable.because("the daemon started but does not answer. See `glovebox daemon logs`"))
}

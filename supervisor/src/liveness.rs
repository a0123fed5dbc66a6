//! Whether a provider still runs, and if not, why.

use std::sync::Arc;

use lsp::Log;
use protocol::{Code, Error};
use tokio::sync::{Notify, watch};

#[derive(Debug, Clone)]
pub enum End {
    /// Stopped on purpose. A request that it was serving is repeated on a new one.
    Retired,
    Failed(Error),
    /// It never started, and trying again would change nothing.
    Refused(Error),
}

impl From<Error> for End {
    fn from(error: Error) -> Self {
        if error.code == Code::ProviderFailed { Self::Failed(error) } else { Self::Refused(error) }
    }
}

/// What the supervisor learns about a provider while it runs.
pub struct Inbox {
    pub liveness: Arc<Liveness>,
    pub follower: Arc<::watch::Follower>,
}

pub struct Liveness {
    pub name: &'static str,
    end: watch::Sender<Option<End>>,
    /// Signals that the process is gone.
    pub reaped: Notify,
    pub log: Arc<Log>,
}

impl Liveness {
    pub fn new(name: &'static str) -> Self {
        Self { name, end: watch::Sender::new(None), reaped: Notify::new(), log: Arc::default() }
    }

    /// The first cause stands, and is returned.
    pub fn end(&self, cause: End) -> End {
        self.end.send_if_modified(|end| end.is_none() && end.replace(cause.clone()).is_none());
        self.ending().unwrap_or(cause)
    }

    /// `what` completes "the NAME provider …", and is logged, so it holds no text of the provider's.
    pub fn fail(&self, what: impl std::fmt::Display) -> End {
        self.fail_saying(what, "")
    }

    pub fn fail_saying(&self, what: impl std::fmt::Display, last_words: &str) -> End {
        if self.ending().is_none() {
            tracing::warn!("the {} provider {what}", self.name);
        }
        let explanation = self.log.explain(last_words);
        self.end(End::Failed(
            Code::ProviderFailed.because(format!("the {} provider {what}{explanation}", self.name)),
        ))
    }

    pub fn exceed(&self, what: impl std::fmt::Display, key: &str) -> End {
        self.fail(format!(
            "{what} and was stopped. If the project needs more, raise limits.{key} in config.toml"
        ))
    }

    pub fn ending(&self) -> Option<End> {
        self.end.borrow().clone()
    }

    pub async fn ended(&self) -> End {
        let mut end = self.end.subscribe();
        end.wait_for(Option::is_some).await.ok().and_then(|end| end.clone()).unwrap_or(End::Retired)
    }
}

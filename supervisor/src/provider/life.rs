//! Whether a provider still runs, and if not, why.

use std::sync::Mutex;

use jail_helper::Plan;
use protocol::{Code, Error, Shown};
use tokio::sync::{Notify, watch};

use super::advice::Advice;
use crate::lock;

const MAX_LAST_WORDS_BYTES: usize = 300;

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

pub struct Life {
    pub name: &'static str,
    end: watch::Sender<Option<End>>,
    /// Signals that the process is gone.
    pub reaped: Notify,
    /// Only for a policy of the user's own.
    advice: Mutex<Option<Advice>>,
}

impl Life {
    pub fn new(name: &'static str) -> Self {
        Self { name, end: watch::Sender::new(None), reaped: Notify::new(), advice: Mutex::default() }
    }

    pub fn advise_on(&self, plan: &Plan) {
        *lock(&self.advice) = Some(Advice::new(plan));
    }

    pub fn hear_log(&self, line: &str) {
        lock(&self.advice).iter_mut().for_each(|advice| advice.hear(line));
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
        self.hear_log(last_words);
        let advice = lock(&self.advice).as_ref().map(Advice::text).unwrap_or_default();
        let last_words = Shown::line(last_words).clipped(MAX_LAST_WORDS_BYTES).to_string();
        let said = if last_words.is_empty() { String::new() } else { format!(". It said: {last_words}") };
        self.end(End::Failed(
            Code::ProviderFailed.because(format!("the {} provider {what}{said}{advice}", self.name)),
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

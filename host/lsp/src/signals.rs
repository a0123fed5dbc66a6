//! What a server says unasked about its progress: that it has loaded, and each document's diagnostics.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use policies::Policy;
use protocol::uri;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::quirks::Ready;
use crate::{Channel, Ended, Quirks};

pub struct Signals {
    ready: &'static Ready,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    is_loading: bool,
    /// How often it has gone back to loading.
    reloads: u64,
    /// The made-up file whose deletion it has yet to echo.
    awaited_echo: Option<PathBuf>,
    /// For each open document, the version that was sent and what was published for it.
    published: HashMap<PathBuf, (i32, Option<Value>)>,
}

impl Signals {
    pub fn new(policy: &'static Policy) -> Self {
        let ready = &Quirks::of(policy).ready;
        let is_loading = ready.notification.is_some();
        Self { ready, state: watch::Sender::new(State { is_loading, ..State::default() }) }
    }

    pub fn hear(&self, method: &str, params: &Value) {
        if self.ready.notification.as_deref() == Some(method) {
            self.state.send_modify(|state| {
                state.is_loading = !self.ready.is_said_by(params);
                state.reloads += u64::from(state.is_loading);
            });
        }
    }

    pub fn hear_diagnostics(&self, file: &Path, params: &Value) {
        // Closing a document clears its diagnostics with no version, which may arrive after it is reopened.
        let may_lack_version = !self.ready.diagnostics;
        self.state.send_if_modified(|state| {
            let awaited = state.published.get_mut(file).filter(|(version, _)| {
                params["version"] == *version || (may_lack_version && params["version"].is_null())
            });
            awaited.map(|(_, items)| *items = Some(params["diagnostics"].clone())).is_some()
        });
    }

    /// Says whether it was the echo.
    pub fn hear_echo(&self, file: &Path) -> bool {
        self.state.send_if_modified(|state| state.awaited_echo.take_if(|awaited| awaited == file).is_some())
    }

    /// Follows the file events that were just sent with the deletion of a file that no earlier call named.
    pub fn ask_for_echo(&self, made_up: PathBuf, channel: &dyn Channel) {
        if self.ready.echoes_deletions {
            let deleted = json!({"uri": uri::from_path(&made_up), "type": 3});
            self.state.send_modify(|state| state.awaited_echo = Some(made_up));
            channel.notify("workspace/didChangeWatchedFiles", json!({"changes": [deleted]}));
        }
    }

    pub async fn caught_up(&self, channel: &dyn Channel) -> Result<(), Ended> {
        self.until(channel, |state| state.awaited_echo.is_none()).await
    }

    /// What was published for a document since it was expected.
    pub fn published(&self, file: &Path) -> Option<Value> {
        self.state.borrow().published.get(file).and_then(|(_, items)| items.clone())
    }

    pub fn expect(&self, file: &Path, version: i32) {
        self.state.send_modify(|state| drop(state.published.insert(file.into(), (version, None))));
    }

    pub fn forget(&self, is_gone: impl Fn(&Path) -> bool) {
        self.state.send_modify(|state| state.published.retain(|file, _| !is_gone(file)));
    }

    pub fn expects(&self, file: &Path) -> bool {
        self.state.borrow().published.contains_key(file)
    }

    /// An answer is whole only if this is the same before and after it.
    pub fn reloads(&self) -> u64 {
        self.state.borrow().reloads
    }

    pub async fn loaded(&self, channel: &dyn Channel) -> Result<u64, Ended> {
        self.until(channel, |state| !state.is_loading).await?;
        Ok(self.reloads())
    }

    /// `None` if the document was closed meanwhile.
    pub async fn diagnostics(&self, file: &Path, channel: &dyn Channel) -> Result<Option<Value>, Ended> {
        self.until(channel, |state| state.published.get(file).is_none_or(|(_, items)| items.is_some()))
            .await?;
        Ok(self.published(file))
    }

    async fn until(
        &self,
        channel: &dyn Channel,
        is_met: impl Fn(&State) -> bool + Send,
    ) -> Result<(), Ended> {
        if is_met(&self.state.borrow()) {
            return Ok(());
        }
        let mut state = self.state.subscribe();
        channel.wait(Box::pin(async move { drop(state.wait_for(is_met).await) })).await
    }
}

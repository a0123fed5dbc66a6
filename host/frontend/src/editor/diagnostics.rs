//! The open buffers' diagnostics. They are pushed, until the editor shows that it pulls them.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use protocol::{Code, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::Editor;
use super::columns::Range;
use super::job::{Answered, Job};
use super::markdown::{diagnostic, line};
use super::methods::Method;

/// A pause in typing.
const QUIET: Duration = Duration::from_millis(120);
/// A limit that is met sooner is one on size, and would be met again.
const SHORTEST_DEADLINE: Duration = Duration::from_secs(1);

#[derive(Serialize)]
#[serde(tag = "kind", rename = "full")]
pub struct Report {
    items: Vec<Diagnostic>,
}

/// It has no field for a link, or for a server's own data.
#[derive(Serialize, Deserialize)]
struct Diagnostic {
    range: Range,
    #[serde(skip_serializing_if = "Option::is_none")]
    severity: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    tags: Option<Vec<u8>>,
}

pub async fn report(job: &Job<'_>) -> Result<Report> {
    let shown = |item: Value| {
        let item: Diagnostic = serde_json::from_value(item).map_err(|_| {
            Code::ProviderFailed.because("a diagnostic does not have the form that LSP gives it")
        })?;
        Ok(Diagnostic {
            range: item.range,
            severity: item.severity.filter(|severity| (1..=4).contains(severity)),
            code: item
                .code
                .and_then(|code| code.as_str().map(|it| line(it).into()).or(code.as_i64().map(Value::from))),
            source: item.source.as_deref().map(line),
            message: diagnostic(&item.message),
            tags: item.tags.map(|tags| [1, 2].into_iter().filter(|tag| tags.contains(tag)).collect()),
        })
    };
    let items = job.cx.reported_diagnostics(&job.source().await?).await?;
    Ok(Report { items: items.into_iter().map(shown).collect::<Result<_>>()? })
}

#[derive(Default)]
pub struct Publisher {
    changed: Notify,
    /// The documents that the editor has named since their last diagnostics, the latest last. An agent waits for
    /// those, even if they are the same.
    awaited: RefCell<Vec<String>>,
    is_pulled: Cell<bool>,
    saved_revision: Cell<Option<u64>>,
}

impl Publisher {
    pub fn hear_of_change(&self, uri: Option<String>) {
        let mut awaited = self.awaited.borrow_mut();
        awaited.retain(|known| Some(known) != uri.as_ref());
        awaited.extend(uri);
        self.changed.notify_one();
    }

    /// Another program may have changed a file that the buffers depend on.
    pub fn hear_of_revision(&self, revision: u64) {
        if self.saved_revision.replace(Some(revision)).is_some_and(|known| known != revision) {
            self.changed.notify_one();
        }
    }

    pub fn hear_of_pull(&self) {
        if !self.is_pulled.replace(true) {
            self.changed.notify_one();
        }
    }
}

impl Editor {
    pub async fn publish_diagnostics(&self) -> Infallible {
        let (publisher, mut published, mut requests) = (&self.publisher, HashMap::new(), 0);
        loop {
            publisher.changed.notified().await;
            while tokio::time::timeout(QUIET, publisher.changed.notified()).await.is_ok() {}
            let buffers = self.buffers.borrow().clone();
            let is_pulled = publisher.is_pulled.get();
            for (uri, _) in published.extract_if(|uri: &String, _| is_pulled || buffers.get(uri).is_none()) {
                self.client
                    .output
                    .notify("textDocument/publishDiagnostics", json!({"uri": uri, "diagnostics": []}));
            }
            publisher.awaited.borrow_mut().retain(|uri| !is_pulled && buffers.get(uri).is_some());
            if !is_pulled {
                self.push_all(&mut published).await;
            } else if self.client.can("/workspace/diagnostics/refreshSupport") {
                requests += 1;
                self.client.output.request(requests, "workspace/diagnostic/refresh");
            }
        }
    }

    /// A change to one buffer can change what is wrong with any other. It stops at the next change.
    async fn push_all(&self, published: &mut HashMap<String, Value>) {
        let (publisher, buffers) = (&self.publisher, self.buffers.borrow().clone());
        let awaited = publisher.awaited.borrow().clone();
        let others = buffers.iter().map(|(uri, _)| uri).filter(|uri| !awaited.contains(uri));
        for uri in awaited.iter().rev().chain(others) {
            let params = json!({"textDocument": {"uri": uri}});
            let began = Instant::now();
            let answered = Box::pin(self.settle(Method::Diagnostics, &params, &buffers)).await;
            if self.buffers.borrow().generation != buffers.generation || publisher.is_pulled.get() {
                return;
            }
            publisher.awaited.borrow_mut().retain(|known| known != uri);
            let items = match answered {
                Answered::Reply(report) => {
                    serde_json::from_str::<Value>(report.get()).unwrap_or_default()["items"].take()
                }
                Answered::Outdated => return,
                // An empty list would say that the file is clean, so the last one stands.
                Answered::Failed(error) => {
                    // A server that is still loading is asked again, since no edit may follow.
                    if error.code == Code::LimitExceeded && began.elapsed() >= SHORTEST_DEADLINE {
                        publisher.hear_of_change(Some(uri.clone()));
                    }
                    self.client.tell_once(error);
                    continue;
                }
            };
            if awaited.contains(uri) || published.get(uri) != Some(&items) {
                let mut params = json!({"uri": uri, "diagnostics": items});
                if let Some(version) = buffers.get(uri).and_then(|buffer| buffer.version) {
                    params["version"] = version.into();
                }
                self.client.output.notify("textDocument/publishDiagnostics", params);
                published.insert(uri.clone(), items);
            }
        }
    }
}

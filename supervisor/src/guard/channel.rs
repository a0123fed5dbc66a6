//! The guard between the LSP client and a provider. It keeps each answer, filtered, where the client cannot
//! reach it.

use std::io::Read;
use std::path::Path;
use std::sync::Mutex;

use futures_util::future::BoxFuture;
use lsp::read::CheckedFile;
use lsp::{Channel, Ended, Located};
use protocol::inspector::NOTEBOOK_CODE;
use protocol::ipc::{Call, Inspect, Relayed};
use protocol::{Code, Error, Result, Shown, uri};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::filter::Filter;
use crate::boundary::Boundary;
use crate::liveness::End;
use crate::lock;
use crate::provider::{Answer, Provider};

const NOTIFICATIONS: [&str; 6] = [
    "textDocument/didOpen",
    "textDocument/didChange",
    "textDocument/didClose",
    "notebookDocument/didOpen",
    "notebookDocument/didClose",
    "workspace/didChangeWatchedFiles",
];
/// LSP's ContentModified and ServerCancelled: another request's sync interrupted this one.
const INTERRUPTED: [i64; 2] = [-32801, -32802];
const MAX_REFUSAL_BYTES: usize = 300;

/// A call's last answer, and how many locations the filter took out of it.
type Filtered = (Result<Box<RawValue>>, usize);

pub trait Inspector: Sync {
    fn answer(&self, request: Inspect) -> BoxFuture<'_, Result<Box<RawValue>>>;
}

pub struct Guarded<'a> {
    /// It takes the code out of notebooks.
    pub inspector: Option<&'a dyn Inspector>,
    provider: &'a Provider,
    boundary: &'a Boundary,
    calls: &'a [Call],
    filter: Mutex<Filter<'a>>,
    results: Mutex<Vec<Filtered>>,
}

impl<'a> Guarded<'a> {
    pub fn new(provider: &'a Provider, boundary: &'a Boundary, calls: &'a [Call]) -> Self {
        let results = Mutex::new(vec![(Err(refused(provider, "it was never asked")), 0); calls.len()]);
        Self {
            inspector: None,
            provider,
            boundary,
            calls,
            filter: Mutex::new(Filter::new(boundary)),
            results,
        }
    }

    pub fn finish(self, project: &Path) -> Relayed {
        let mut notices = self.provider.conversation.client.notices();
        notices.retain(|notice| notice.file.as_ref().is_none_or(|file| self.boundary.check(file).is_ok()));
        notices.extend(self.provider.inbox.follower.notices(project));
        let (results, dropped): (Vec<_>, Vec<_>) =
            std::mem::take(&mut *lock(&self.results)).into_iter().unzip();
        let advice = self.provider.conversation.client.derived.advice_on(self.calls);
        Relayed { results, dropped: dropped.iter().sum(), notices, advice }
    }

    /// Sends the inspector a request, after the changes to files that precede it.
    pub async fn ask(&self, method: &str, params: &impl Serialize) -> Result<Answer, End> {
        let send = || self.provider.rpc.request(method, params);
        self.provider.conversation.in_step(self, send).await.answer().await
    }

    fn malformed(&self) -> Error {
        refused(self.provider, "its answer is nested too deeply")
    }
}

impl Channel for Guarded<'_> {
    fn notify(&self, method: &str, params: Value) {
        if NOTIFICATIONS.contains(&method) {
            self.provider.rpc.notify(method, &params);
        }
    }

    fn call(&self, index: usize) -> BoxFuture<'_, Result<Option<Vec<Located>>, Ended>> {
        let waiting = self.provider.rpc.request(&self.calls[index].method, &self.calls[index].params);
        Box::pin(async move {
            let answer = match waiting.answer().await.map_err(|_| Ended)? {
                Err(refusal) if INTERRUPTED.contains(&refusal.code) => return Ok(None),
                Err(refusal) => Err(refused(self.provider, &refusal.message)),
                // A list of completions is long, comes at each keystroke, and has no field for a location.
                Ok(raw) if self.calls[index].method == "textDocument/completion" => {
                    lock(&self.results)[index] = (Ok(raw), 0);
                    return Ok(Some(Vec::new()));
                }
                Ok(raw) => serde_json::from_str(raw.get()).map_err(|_| self.malformed()),
            };
            self.answer(index, answer);
            let located = std::mem::take(&mut lock(&self.filter).located);
            Ok(Some(
                located
                    .into_iter()
                    .map(|(file, on_first_line)| Located { file: file.into(), on_first_line })
                    .collect(),
            ))
        })
    }

    fn answer(&self, index: usize, answer: Result<Value>) {
        let filtered =
            answer.and_then(|answer| lock(&self.filter).answer(answer).map_err(|_| self.malformed()));
        lock(&self.results)[index] = (filtered, std::mem::take(&mut lock(&self.filter).dropped));
    }

    fn ask_configuration(&self, document: &Path) -> BoxFuture<'_, Result<Value, Ended>> {
        let rules =
            self.provider.policy.language.as_ref().and_then(|language| language.configuration.as_ref());
        let params = json!({"textDocument": {"uri": uri::from_path(document)}});
        let waiting = rules.map(|rules| self.provider.rpc.request(&rules.request, &params));
        Box::pin(async move {
            let answer = waiting.ok_or(Ended)?.answer().await.map_err(|_| Ended)?;
            Ok(answer.ok().and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default())
        })
    }

    fn ask_to_check(&self, document: &Path) -> BoxFuture<'_, Result<(), Ended>> {
        let check = lsp::Quirks::of(self.provider.policy).check.as_ref();
        let waiting = check.map(|check| self.provider.rpc.request(&check.request, &check.params(document)));
        Box::pin(async { waiting.ok_or(Ended)?.answer().await.map(drop).map_err(|_| Ended) })
    }

    fn wait<'a>(&'a self, signal: BoxFuture<'a, ()>) -> BoxFuture<'a, Result<(), Ended>> {
        Box::pin(async { self.provider.rpc.while_busy(signal).await.map_err(|_| Ended) })
    }

    fn read(&self, file: &Path) -> Result<String> {
        // A symlink may give any file the name of a source.
        let (checked, language) = (self.boundary.check(file)?, self.provider.policy.language.as_ref());
        // Its later changes must reach the server, wherever it lies.
        self.provider.inbox.follower.note(checked.path(), jail_helper::Intent::Read);
        let is_source = language.is_some_and(|language| language.id_of(checked.path()).is_some());
        if is_source {
            checked.text()
        } else {
            Err(super::not_allowed("the text of a file that is no source"))
        }
    }

    fn unsaved(&self) -> lsp::UnsavedTexts {
        self.boundary.unsaved.all()
    }

    fn notebook<'a>(&'a self, file: &'a Path) -> BoxFuture<'a, Result<String>> {
        Box::pin(async move {
            let inspector = self.inspector.ok_or_else(|| super::not_allowed("a notebook"))?;
            let params = to_raw_value(self.boundary.check(file)?.path()).map_err(|_| self.malformed())?;
            self.provider.inbox.follower.note(file, jail_helper::Intent::Read);
            let code = inspector.answer(Inspect { method: NOTEBOOK_CODE.into(), params }).await?;
            serde_json::from_str(code.get()).map_err(|_| self.malformed())?
        })
    }

    fn peek(&self, file: &Path) -> Option<[u8; 3]> {
        let mut start = [0; 3];
        self.boundary.check(file).ok()?.stream().ok()?.0.read_exact(&mut start).ok().map(|()| start)
    }
}

pub fn refused(provider: &Provider, message: &str) -> Error {
    let message = Shown::line(message).clipped(MAX_REFUSAL_BYTES);
    Code::ProviderFailed.because(format!("the {} provider could not answer: {message}", provider.policy.name))
}

//! Passes allow-listed requests to providers, and filters what comes back.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use protocol::ipc::{Call, Inspect, Relay, Relayed};
use protocol::{Code, Error, Result, Shown, inspector, uri};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::boundary::{Boundary, Checked};
use crate::provider::{Answer, End, Provider, Refusal};
use crate::view::View;
use crate::{Snapshot, ignored};

/// Each method that a frontend may send, and where its parameters name the document.
const METHODS: [(&str, &str); 14] = [
    ("textDocument/definition", "textDocument"),
    ("textDocument/declaration", "textDocument"),
    ("textDocument/typeDefinition", "textDocument"),
    ("textDocument/implementation", "textDocument"),
    ("textDocument/references", "textDocument"),
    ("textDocument/rename", "textDocument"),
    ("textDocument/hover", "textDocument"),
    ("textDocument/documentSymbol", "textDocument"),
    ("textDocument/diagnostic", "textDocument"),
    ("textDocument/prepareCallHierarchy", "textDocument"),
    ("textDocument/prepareTypeHierarchy", "textDocument"),
    ("typeHierarchy/supertypes", "item"),
    ("callHierarchy/incomingCalls", "item"),
    ("callHierarchy/outgoingCalls", "item"),
];

/// LSP's ContentModified and ServerCancelled: another request's sync interrupted this one.
const INTERRUPTED: [i64; 2] = [-32801, -32802];
const MAX_ROUNDS: usize = 10;

pub type Progress<'a> = &'a (dyn Fn(String) + Sync);

pub fn unsupported(file: &Path) -> Error {
    if let Some(stand_in) = policies::for_source(file).filter(|policy| policy.principal().is_some()) {
        return Code::UnsupportedLanguage
            .because(format!("it takes the {} provider, which does not serve this project", stand_in.name));
    }
    let known: BTreeSet<_> =
        policies::languages().flat_map(|(_, language)| language.extensions.keys()).collect();
    Code::UnsupportedLanguage.because(format!(
        "no language server handles {}. Known extensions: {}",
        file.display(),
        known.iter().map(|extension| format!(".{extension}")).collect::<Vec<_>>().join(" ")
    ))
}

pub async fn inspect(snapshot: &Arc<Snapshot>, request: &Inspect) -> Result<Box<RawValue>> {
    let policy = inspector::policy_for(&request.method)
        .and_then(policies::named)
        .ok_or_else(|| not_allowed(&request.method))?;
    let ask = |provider: Arc<Provider>| async move {
        if inspector::family_of(&request.method) == inspector::SEARCHES {
            let checkouts = snapshot.tree.current().await?.checkouts_around(None);
            ignored::brief(snapshot, &provider, checkouts).await?;
        }
        ask_inspector(snapshot, &provider, &request.method, &request.params).await
    };
    snapshot
        .slot(policy, None, Default::default())
        .run(snapshot, ask)
        .await?
        .map_err(|refusal| refused(&policy.name, &refusal.message))
}

pub async fn ask_inspector(
    snapshot: &Snapshot,
    inspector: &Provider,
    method: &str,
    params: &impl Serialize,
) -> Result<Answer, End> {
    let mut documents = inspector.documents.lock().await;
    documents.sync(&inspector.inbox, &snapshot.boundary, &inspector.rpc);
    let waiting = inspector.rpc.request(method, params);
    drop(documents);
    waiting.answer().await
}

pub async fn relay(view: &View, request: &Relay, progress: Progress<'_>) -> Result<Relayed> {
    let snapshot = &view.snapshot;
    let policy = snapshot
        .catalog
        .named(&request.language)
        .filter(|policy| policy.language.is_some() && policy.principal().is_none());
    let policy = policy.ok_or_else(|| not_allowed(&request.language))?;
    let index = snapshot.tree.current().await?;
    if !index.is_project(&request.project) {
        return Err(Code::FileNotFound
            .because(format!("{} is no longer a project. Call again", request.project.display())));
    }
    let choice = view.choose(policy, &request.project, &index);
    drop(index);
    let mut filter = Filter::new(&view.boundary);
    let documents = request.calls.iter().map(|call| filter.document_of(call)).collect::<Result<Vec<_>>>()?;
    for (file, _) in &request.overlay {
        snapshot.boundary.check(file)?;
    }
    let (documents, server) = (&documents, choice.policy);
    ignored::check_stamps(snapshot).await?;
    ignored::shut_to(snapshot, server).await?;
    let ask = |provider: Arc<Provider>| async move {
        let mut reports = provider.client.progress.subscribe();
        let forward = async {
            while reports.changed().await.is_ok() {
                progress(reports.borrow_and_update().clone());
                tokio::time::sleep(std::time::Duration::from_millis(100)).await;
            }
        };
        let relayed = tokio::select! {
            relayed = exchange(&provider, &view.boundary, request, documents) => relayed,
            () = forward => Err(End::Retired),
        };
        // An ignored file that has appeared meanwhile voids the provider, and with it this answer.
        ignored::shut_to(snapshot, server).await.map_err(End::Refused)?;
        relayed
    };
    let mut relayed = view.slot(&choice, request.project.clone()).run(snapshot, ask).await?;
    relayed.notices.extend(choice.shortfalls);
    Ok(relayed)
}

async fn exchange(
    provider: &Provider,
    boundary: &Boundary,
    request: &Relay,
    documents: &[PathBuf],
) -> Result<Relayed, End> {
    let name = provider.life.name;
    let mut filter = Filter::new(boundary);
    let mut results: Vec<_> =
        documents.iter().map(|_| Err(refused(name, "the request kept being interrupted"))).collect();
    let mut unanswered: Vec<usize> = (0..documents.len()).collect();
    let mut open = request.open.clone();
    let _floor = match request.overlay.is_empty() {
        true => (Some(provider.floor.read().await), None),
        false => (None, Some(provider.floor.write().await)),
    };
    let language = provider.policy.language.as_ref();
    let is_pushed = |at: usize| {
        language.is_some_and(|language| language.pushes_diagnostics)
            && request.calls[at].method == "textDocument/diagnostic"
    };
    let signals = &provider.client.signals;
    let mut setbacks = 0;
    while setbacks < MAX_ROUNDS {
        let reloads = signals.loaded(&provider.rpc).await?;
        let (mut waiting, mut later) = (Vec::new(), Vec::new());
        {
            let mut synced = provider.documents.lock().await;
            provider.client.reports.expect_anew(synced.sync(&provider.inbox, boundary, &provider.rpc));
            if provider.inbox.is_stale() {
                return Err(End::Retired);
            }
            synced.overlay(&request.overlay, &provider.rpc);
            synced.reopen_overlay(&request.overlay, &provider.rpc).await?;
            synced.show(&open, boundary, &provider.rpc).await?;
            if language.is_some_and(|language| language.max_open_files.is_some())
                && request.overlay.is_empty()
            {
                let mut taken = BTreeSet::new();
                (unanswered, later) = unanswered.into_iter().partition(|&at| {
                    taken.contains(&documents[at])
                        || (taken.len() < synced.max_open && taken.insert(&documents[at]))
                });
            }
            // All documents go first, since opening one interrupts the requests before it.
            unanswered.retain(|&at| {
                synced
                    .open(&documents[at], boundary, &provider.rpc)
                    .map_err(|error| results[at] = Err(error))
                    .is_ok()
            });
            synced.trim(&provider.rpc);
            synced.settle(&provider.rpc).await?;
            let (pushed, asked): (Vec<_>, Vec<_>) = unanswered.drain(..).partition(|&at| is_pushed(at));
            pushed.iter().for_each(|&at| synced.recheck(&documents[at], boundary, &provider.rpc));
            for at in pushed {
                results[at] = filter.answer(name, published(provider, &documents[at]).await?);
            }
            for at in asked {
                waiting
                    .push((at, provider.rpc.request(&request.calls[at].method, &request.calls[at].params)));
            }
        }
        open.clear();
        for (at, call) in waiting {
            let answer = call.answer().await?;
            if answer.as_ref().is_err_and(|refusal| INTERRUPTED.contains(&refusal.code))
                || signals.reloads() != reloads
            {
                unanswered.push(at);
                continue;
            }
            results[at] = filter.answer(name, answer);
            // A server may count a BOM that it reads from disk as a column. Sent text has none.
            let synced = provider.documents.lock().await;
            let miscounted = std::mem::take(&mut filter.with_bom)
                .into_iter()
                .filter(|file| !synced.is_open(file) && file.is_file());
            let before = open.len();
            open.extend(
                miscounted.filter(|file| language.is_some_and(|language| language.id_of(file).is_some())),
            );
            unanswered.extend((open.len() > before).then_some(at));
        }
        setbacks += usize::from(!unanswered.is_empty());
        unanswered.append(&mut later);
        if unanswered.is_empty() {
            break;
        }
    }
    provider.client.reports.wait_for(documents.iter().chain(&request.open), &provider.rpc).await?;
    let mut notices = provider.client.notices();
    notices.retain(|notice| notice.file.as_ref().is_none_or(|file| boundary.check(file).is_ok()));
    Ok(Relayed { results, dropped: filter.dropped, notices })
}

/// A server's silence about a file may mean that it is clean, or that it was never checked.
async fn published(provider: &Provider, file: &Path) -> Result<Answer, End> {
    let items = provider.client.signals.diagnostics(file, &provider.rpc).await?;
    let report =
        items.and_then(|items| to_raw_value(&serde_json::json!({"kind": "full", "items": items})).ok());
    Ok(report.ok_or_else(|| Refusal { code: 0, message: "it published no diagnostics for the file".into() }))
}

fn not_allowed(what: &str) -> Error {
    Code::InvalidArgument.because(format!("the relay does not pass {what}"))
}

fn refused(provider: &str, message: &str) -> Error {
    Code::ProviderFailed
        .because(format!("the {provider} provider could not answer: {}", Shown::line(message).clipped(300)))
}

/// Checks every URI in a message against the boundary.
struct Filter<'a> {
    boundary: &'a Boundary,
    verdicts: HashMap<String, Result<Checked>>,
    dropped: usize,
    /// Files with a BOM and a location on their first line.
    with_bom: BTreeSet<PathBuf>,
}

impl<'a> Filter<'a> {
    fn new(boundary: &'a Boundary) -> Self {
        Self { boundary, verdicts: HashMap::new(), dropped: 0, with_bom: BTreeSet::new() }
    }

    fn check(&mut self, uri: &str) -> Result<Checked> {
        let verdict = self.verdicts.entry(uri.into()).or_insert_with(|| {
            let path = uri::to_path(uri).filter(|path| path.to_str().is_some_and(|path| path.len() < 4096));
            self.boundary.check(&path.ok_or_else(|| not_allowed("a URI that is not a local file"))?)
        });
        verdict.clone()
    }

    fn document_of(&mut self, call: &Call) -> Result<PathBuf> {
        let (_, holder) = METHODS
            .iter()
            .find(|(method, _)| *method == call.method)
            .ok_or_else(|| not_allowed(&call.method))?;
        Ok(self.check(call.params[holder]["uri"].as_str().unwrap_or_default())?.path().to_path_buf())
    }

    fn answer(&mut self, provider: &str, answer: Answer) -> Result<Box<RawValue>> {
        let raw = answer.map_err(|refusal| refused(provider, &refusal.message))?;
        let malformed = |_| refused(provider, "its answer is nested too deeply");
        let mut value = serde_json::from_str(raw.get()).map_err(malformed)?;
        if !self.keep(&mut value) {
            self.dropped += 1;
            value = Value::Null;
        }
        to_raw_value(&value).map_err(malformed)
    }

    /// Drops the innermost list item around each outside URI, and makes the others canonical.
    fn keep(&mut self, value: &mut Value) -> bool {
        match value {
            Value::Array(items) => {
                // Serde also reads a struct from a list, in which a URI has no key.
                let mut bare_uris =
                    items.iter_mut().filter(|item| item.as_str().and_then(uri::to_path).is_some());
                if !bare_uris.all(|item| self.keep_uri(item, false)) {
                    return false;
                }
                let before = items.len();
                items.retain_mut(|item| self.keep(item));
                self.dropped += before - items.len();
                true
            }
            Value::Object(fields) => {
                let on_first_line = fields.values().any(|range| range["start"]["line"] == 0);
                fields.iter_mut().all(|(key, field)| match key.as_str() {
                    "changes" => self.keep_changes(field),
                    // Its edits lie beside it, and may be on any line.
                    "textDocument" => field.get_mut("uri").is_some_and(|uri| self.keep_uri(uri, true)),
                    "uri" | "targetUri" => self.keep_uri(field, on_first_line),
                    _ => self.keep(field),
                })
            }
            _ => true,
        }
    }

    /// The older form of a workspace edit has URIs for keys.
    fn keep_changes(&mut self, changes: &mut Value) -> bool {
        let Value::Object(files) = changes else { return changes.is_null() };
        for (uri, mut edits) in std::mem::take(files) {
            let mut uri = Value::from(uri);
            match (self.keep_uri(&mut uri, true) && self.keep(&mut edits), uri) {
                (true, Value::String(uri)) => drop(files.insert(uri, edits)),
                _ => self.dropped += 1,
            }
        }
        true
    }

    fn keep_uri(&mut self, field: &mut Value, on_first_line: bool) -> bool {
        let Some(checked) = field.as_str().and_then(|uri| self.check(uri).ok()) else { return false };
        if on_first_line && checked.starts_with_bom() {
            self.with_bom.insert(checked.path().to_path_buf());
        }
        *field = uri::from_path(checked.path()).into();
        true
    }
}

//! Takes one frontend's calls to a server that is loaded and in step with the files.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use policies::Policy;
use protocol::Code;
use protocol::config::Limits;
use protocol::ipc::Relay;
use protocol::retry::Retries;
use serde_json::json;
use tokio::sync::{Mutex, MutexGuard};

use crate::documents::Documents;
use crate::{Backlog, Channel, Client, Ended, Located, Quirks};

/// So many are simply opened, which also tells why one cannot be read.
const FEW_DOCUMENTS: usize = 4;

/// The client's side of one provider, for as long as that runs.
pub struct Conversation {
    policy: &'static Policy,
    quirks: &'static Quirks,
    pub client: Arc<Client>,
    backlog: Arc<Backlog>,
    /// Held while a request is being sent, so that it follows the changes that precede it.
    documents: Mutex<Documents>,
}

/// One request on its way through a conversation. Calls are known by their index.
struct Exchange<'a> {
    conversation: &'a Conversation,
    channel: &'a dyn Channel,
    request: &'a Relay,
    /// The document of each call.
    documents: &'a [PathBuf],
    /// Files to open before the next calls.
    to_open: BTreeSet<PathBuf>,
    /// Files whose projects must be searched, and that no answer has led into yet.
    to_cover: HashSet<OsString>,
    /// The files that were to be opened for a miscount. One that cannot be opened gets no second try.
    tried: BTreeSet<PathBuf>,
}

impl Conversation {
    pub fn new(policy: &'static Policy, limits: Limits, client: Arc<Client>, backlog: Arc<Backlog>) -> Self {
        let documents = Mutex::new(Documents::new(policy, limits, client.clone()));
        Self { policy, quirks: Quirks::of(policy), client, backlog, documents }
    }

    /// Passes on the changes to files, and then lets `send` send a request before any further change can follow.
    pub async fn in_step<T>(&self, channel: &dyn Channel, send: impl FnOnce() -> T) -> T {
        let mut documents = self.documents.lock().await;
        documents.sync(&self.backlog, channel);
        send()
    }

    /// Waits until the server has loaded, and tells it of no file.
    pub async fn loaded(&self, channel: &dyn Channel) -> Result<(), Ended> {
        self.client.ask_for_echo(0, channel);
        self.client.signals.loaded(channel).await?;
        self.client.signals.caught_up(channel).await
    }

    /// Has the channel answer each call. `documents` holds the file that each one is about.
    pub async fn exchange(
        &self,
        channel: &dyn Channel,
        request: &Relay,
        documents: &[PathBuf],
        retries: &Retries,
    ) -> Result<(), Ended> {
        let stays_closed = self.quirks.answers_closed_files;
        let mut exchange = Exchange {
            conversation: self,
            channel,
            request,
            documents,
            to_open: request.open.iter().filter(|_| !stays_closed).cloned().collect(),
            to_cover: request.open.iter().filter(|_| stays_closed).map(Into::into).collect(),
            tried: BTreeSet::new(),
        };
        let mut unanswered = Vec::from_iter(0..documents.len());
        loop {
            let (mut repeated, mut postponed) = exchange.round(unanswered).await?;
            if !repeated.is_empty() && !retries.allow_another() {
                for index in repeated.drain(..) {
                    channel.answer(index, Err(self.failure("the request kept being interrupted")));
                }
            }
            repeated.append(&mut postponed);
            unanswered = repeated;
            if unanswered.is_empty() {
                break;
            }
        }
        let synced = self.documents.lock().await;
        let involved = documents.iter().chain(&request.open).filter(|it| !stays_closed || synced.is_open(it));
        let involved = Vec::from_iter(involved);
        drop(synced);
        self.client.reports.wait_for(&involved, channel).await
    }

    fn failure(&self, cause: &str) -> protocol::Error {
        Code::ProviderFailed.because(format!("the {} provider could not answer: {cause}", self.policy.name))
    }
}

impl<'a> Exchange<'a> {
    /// Returns the calls that must be made again, and those for whose documents there was no room yet.
    async fn round(&mut self, mut calls: Vec<usize>) -> Result<(Vec<usize>, Vec<usize>), Ended> {
        let (conversation, channel) = (self.conversation, self.channel);
        let signals = &conversation.client.signals;
        let reloads = signals.loaded(channel).await?;
        let mut synced = self.synchronize().await?;
        let postponed = self.open_documents(&mut synced, &mut calls).await?;
        let is_pushed = |index: &mut usize| {
            conversation.quirks.pushes_diagnostics
                && self.request.calls[*index].method == "textDocument/diagnostic"
        };
        let pushed = Vec::from_iter(calls.extract_if(.., is_pushed));
        self.answer_from_published(&mut synced, pushed).await?;
        let waiting = Vec::from_iter(calls.into_iter().map(|index| (index, channel.call(index))));
        drop(synced);

        let mut repeated = Vec::new();
        for (index, answer) in waiting {
            let Some(places) = answer.await?.filter(|_| signals.reloads() == reloads) else {
                repeated.push(index);
                continue;
            };
            repeated.extend(self.must_open(places).await.then_some(index));
        }
        if repeated.is_empty() && !self.to_cover.is_empty() {
            let unreached = BTreeSet::from_iter(self.to_cover.drain().map(PathBuf::from));
            let files = Vec::from_iter(self.documents.iter().chain(&unreached));
            if conversation.documents.lock().await.cover(&files, channel).await? {
                repeated.extend(0..self.documents.len());
            }
        }
        Ok((repeated, postponed))
    }

    /// Whether an answer's positions in some file are off, until the server is sent that file's text.
    async fn must_open(&mut self, places: Vec<Located>) -> bool {
        let mut must_open = false;
        for place in places {
            self.to_cover.remove(place.file.as_os_str());
            let is_miscounted = self.conversation.documents.lock().await.is_miscounted(&place, self.channel);
            if is_miscounted && (self.tried.insert(place.file.clone()) || self.to_open.contains(&place.file))
            {
                self.to_open.insert(place.file);
                must_open = true;
            }
        }
        must_open
    }

    /// Brings the server in step with the files and the request's overlay.
    async fn synchronize(&mut self) -> Result<MutexGuard<'a, Documents>, Ended> {
        let (Conversation { client, backlog, documents, .. }, channel) = (self.conversation, self.channel);
        let mut synced = documents.lock().await;
        client.reports.expect_anew(synced.sync(backlog, channel));
        if backlog.is_broken() {
            return Err(Ended);
        }
        client.signals.caught_up(channel).await?;
        synced.overlay(&self.request.overlay, channel);
        synced.have_parsed(channel).await?;
        synced.reopen_overlay(&self.request.overlay, channel).await?;
        synced.show(&Vec::from_iter(std::mem::take(&mut self.to_open)), channel).await?;
        Ok(synced)
    }

    /// Opens all documents before any call, since opening one interrupts the calls before it. Takes out and
    /// returns the calls whose documents would pass the server's limit.
    async fn open_documents(
        &self,
        synced: &mut Documents,
        calls: &mut Vec<usize>,
    ) -> Result<Vec<usize>, Ended> {
        let is_limited = self.conversation.quirks.max_open_files.is_some() && self.request.overlay.is_empty();
        let mut taken = BTreeSet::new();
        let has_no_room = |index: &mut usize| {
            let document = &self.documents[*index];
            is_limited
                && !taken.contains(document)
                && !(taken.len() < synced.max_open && taken.insert(document))
        };
        let postponed = Vec::from_iter(calls.extract_if(.., has_no_room));
        let closed = self.closed_documents(calls);
        synced.cover(&Vec::from_iter(closed.iter().copied()), self.channel).await?;
        for index in std::mem::take(calls) {
            match synced.open_notebook(&self.documents[index], self.channel).await {
                Ok(()) => calls.push(index),
                Err(error) => self.channel.answer(index, Err(error)),
            }
        }
        calls.retain(|&index| {
            // A server may count a byte order mark as a column.
            if closed.contains(&self.documents[index])
                && !synced.is_miscounted(&self.place_of(index), self.channel)
            {
                return true;
            }
            let opened = synced.open(&self.documents[index], self.channel);
            opened.map_err(|error| self.channel.answer(index, Err(error))).is_ok()
        });
        synced.trim(self.channel);
        synced.settle(self.channel).await?;
        Ok(postponed)
    }

    /// The documents of a large batch of definitions, where the server need not have them open.
    fn closed_documents(&self, calls: &[usize]) -> BTreeSet<&'a PathBuf> {
        let (request, documents) = (self.request, self.documents);
        let may_stay_closed = self.conversation.quirks.answers_closed_files
            && request.overlay.is_empty()
            && calls.iter().all(|&index| request.calls[index].method == "textDocument/definition");
        let closed = calls.iter().filter(|_| may_stay_closed).map(|&index| &documents[index]);
        let closed = BTreeSet::from_iter(closed.filter(|file| !protocol::is_notebook(file)));
        if closed.len() > FEW_DOCUMENTS { closed } else { BTreeSet::new() }
    }

    fn place_of(&self, index: usize) -> Located {
        let on_first_line = self.request.calls[index].params["position"]["line"] == 0;
        Located { file: self.documents[index].clone(), on_first_line }
    }

    /// For a server that publishes diagnostics, and takes no request for them.
    async fn answer_from_published(&self, synced: &mut Documents, calls: Vec<usize>) -> Result<(), Ended> {
        calls.iter().for_each(|&index| synced.recheck(&self.documents[index], self.channel));
        for index in calls {
            let items = synced.diagnostics(&self.documents[index], self.channel).await?;
            // Silence about a file may mean that it is clean, or that it was never checked.
            let items =
                items.ok_or_else(|| self.conversation.failure("it published no diagnostics for the file"));
            self.channel.answer(index, items.map(|items| json!({"kind": "full", "items": items})));
        }
        Ok(())
    }
}

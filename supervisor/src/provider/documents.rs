//! Document sync: tells a provider what has changed, and which files are open.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use policies::{Language, Policy};
use protocol::config::Limits;
use protocol::{Result, uri};
use serde_json::json;

use super::{Client, End, Inbox, Rpc};
use crate::boundary::Boundary;

pub struct Documents {
    policy: &'static Policy,
    open: HashMap<PathBuf, Document>,
    /// Open with an overlay's text. The next turn restores them, even if that request was cancelled.
    overlaid: Vec<PathBuf>,
    pub max_open: usize,
    /// Files that a server which knows only what was opened has taken in. It keeps them once they are closed.
    indexed: HashSet<PathBuf>,
    client: Arc<Client>,
    /// Counts requests. It serves as each document's version and as the time of its last use.
    turn: i32,
}

struct Document {
    used: i32,
    /// The provider has no other way to read it, so it stays open.
    pinned: bool,
}

impl Documents {
    pub fn new(policy: &'static Policy, limits: Limits, client: Arc<Client>) -> Self {
        let own_limit = policy.language.as_ref().and_then(|language| language.max_open_files);
        Self {
            policy,
            open: HashMap::new(),
            overlaid: Vec::new(),
            max_open: own_limit.map_or(usize::MAX, usize::from).min(limits.open_files as usize).max(1),
            indexed: HashSet::new(),
            client,
            turn: 0,
        }
    }

    /// Begins a request's turn by passing on the changes since the last one, and returns their paths.
    pub fn sync(&mut self, inbox: &Inbox, boundary: &Boundary, rpc: &Rpc) -> Vec<PathBuf> {
        self.turn = self.turn.saturating_add(1);
        if !self.overlaid.is_empty() && self.is(|language| language.ready.diagnostics) {
            // Its index holds the overlay's text.
            inbox.make_stale();
        }
        let was_overlaid = !self.overlaid.is_empty();
        let pending = inbox.take();
        // To ty, a file that it saw in an overlay is not new, so it must list the directory again.
        let made =
            self.overlaid.iter().filter(|path| pending.get(*path).is_some_and(|change| !change.existed));
        let dirs = made.filter_map(|path| path.parent());
        let mut events = Vec::from_iter(dirs.map(|dir| json!({"uri": uri::from_path(dir), "type": 1})));
        self.lift_overlay(boundary, rpc);
        if was_overlaid || !pending.is_empty() {
            // A change to one file can change what is wrong with any other.
            self.client.signals.forget(|_| true);
        }
        let reads_late = self.is(|language| language.reads_late);
        for (path, change) in &pending {
            let was_open = self.open.contains_key(path);
            if was_open || change.unreached {
                let sent = change.exists && self.send(path, change.unreached, boundary, rpc).is_ok();
                if was_open && !sent {
                    self.close(path, rpc);
                }
                if change.unreached && !sent {
                    inbox.make_stale();
                }
            } else if change.exists && (change.existed || reads_late) {
                self.force_reading(path, boundary, rpc);
            }
            if reads_late && !change.exists && self.send_text(path, "", false, rpc).is_ok() {
                self.close(path, rpc);
            }
            // LSP's numbers for created, changed and deleted.
            let kind = match (change.existed, change.exists) {
                (false, true) => 1,
                (true, true) => 2,
                (_, false) => 3,
            };
            events.push(json!({"uri": uri::from_path(path), "type": kind}));
        }
        if !events.is_empty() {
            rpc.notify("workspace/didChangeWatchedFiles", &json!({"changes": events}));
        }
        pending.into_keys().collect()
    }

    /// Shows the server other texts until the next turn. Files of other languages are passed over.
    pub fn overlay(&mut self, texts: &[(PathBuf, String)], rpc: &Rpc) {
        self.turn = self.turn.saturating_add(i32::from(!texts.is_empty()));
        for (path, text) in texts {
            if self.send_text(path, text, self.is_pinned(path), rpc).is_ok() {
                self.overlaid.push(path.clone());
            }
        }
    }

    fn lift_overlay(&mut self, boundary: &Boundary, rpc: &Rpc) {
        if self.overlaid.is_empty() {
            return;
        }
        for path in std::mem::take(&mut self.overlaid) {
            if self.send(&path, self.is_pinned(&path), boundary, rpc).is_err() {
                self.close(&path, rpc);
                let deleted = json!({"uri": uri::from_path(&path), "type": 3});
                rpc.notify("workspace/didChangeWatchedFiles", &json!({"changes": [deleted]}));
            }
        }
        // A document's version must rise with each text.
        self.turn = self.turn.saturating_add(1);
    }

    fn is(&self, test: impl Fn(&Language) -> bool) -> bool {
        self.policy.language.as_ref().is_some_and(test)
    }

    /// Opens files, passing over those that cannot be read. A server that knows only what was opened
    /// gets a few at a time, and is waited for.
    pub async fn show(&mut self, files: &[PathBuf], boundary: &Boundary, rpc: &Rpc) -> Result<(), End> {
        if !self.is(|language| language.ready.diagnostics) {
            files.iter().for_each(|file| drop(self.open(file, boundary, rpc)));
            return Ok(());
        }
        let new: Vec<_> = files.iter().filter(|file| !self.indexed.contains(*file)).collect();
        for batch in new.chunks(self.max_open) {
            self.turn = self.turn.saturating_add(1);
            batch.iter().for_each(|file| drop(self.open(file, boundary, rpc)));
            self.trim(rpc);
            self.settle(rpc).await?;
        }
        Ok(())
    }

    /// Waits until a server that knows only what was opened has taken in every open document.
    pub async fn settle(&mut self, rpc: &Rpc) -> Result<(), End> {
        if self.is(|language| language.ready.diagnostics) {
            for file in
                self.open.keys().filter(|file| !self.indexed.contains(*file)).cloned().collect::<Vec<_>>()
            {
                self.client.signals.diagnostics(&file, rpc).await?;
                self.indexed.insert(file);
            }
        }
        Ok(())
    }

    /// Such a server first checks a changed document against the other files as they were. So each is
    /// opened anew, once it has all the texts.
    pub async fn reopen_overlay(&mut self, texts: &[(PathBuf, String)], rpc: &Rpc) -> Result<(), End> {
        if texts.is_empty() || !self.is(|language| language.ready.diagnostics) {
            return Ok(());
        }
        let others = self.open.iter().filter(|(path, it)| !it.pinned && !self.overlaid.contains(path));
        others
            .map(|(path, _)| path.clone())
            .collect::<Vec<_>>()
            .iter()
            .for_each(|path| self.close(path, rpc));
        self.turn = self.turn.saturating_add(1);
        for (path, text) in texts {
            if self.is_open(path) {
                self.close(path, rpc);
                let _ = self.send_text(path, text, false, rpc);
                self.client.signals.diagnostics(path, rpc).await?;
            }
        }
        Ok(())
    }

    /// Makes a server that pushes diagnostics check an open document again, if files changed since it did.
    pub fn recheck(&mut self, path: &Path, boundary: &Boundary, rpc: &Rpc) {
        if !self.client.signals.expects(path) {
            let _ = self.send(path, self.is_pinned(path), boundary, rpc);
        }
    }

    fn is_pinned(&self, path: &Path) -> bool {
        self.open.get(path).is_some_and(|document| document.pinned)
    }

    /// Closing a document makes a server read the file, whatever its modification time.
    fn force_reading(&mut self, path: &Path, boundary: &Boundary, rpc: &Rpc) {
        let is_needed = self.is(|language| language.trusts_modification_time || language.reads_late);
        if is_needed && self.send(path, false, boundary, rpc).is_ok() {
            self.close(path, rpc);
        }
    }

    pub fn is_open(&self, path: &Path) -> bool {
        self.open.contains_key(path)
    }

    pub fn open(&mut self, path: &Path, boundary: &Boundary, rpc: &Rpc) -> Result<()> {
        match self.open.get_mut(path) {
            Some(document) => document.used = self.turn,
            None => self.send(path, false, boundary, rpc)?,
        }
        Ok(())
    }

    /// Closes the longest unused documents that are over the limit, but none of this turn's.
    pub fn trim(&mut self, rpc: &Rpc) {
        let Some(excess @ 1..) = self.open.len().checked_sub(self.max_open) else { return };
        let closable = self.open.iter().filter(|(_, document)| !document.pinned && document.used < self.turn);
        let mut closable: Vec<_> = closable.map(|(path, document)| (document.used, path.clone())).collect();
        closable.sort_unstable();
        closable.iter().take(excess).for_each(|(_, path)| self.close(path, rpc));
    }

    fn send(&mut self, path: &Path, pinned: bool, boundary: &Boundary, rpc: &Rpc) -> Result<()> {
        self.language_id(path)?;
        self.send_text(path, &boundary.read(path)?, pinned, rpc)
    }

    fn language_id(&self, path: &Path) -> Result<&'static str> {
        let id = self.policy.language.as_ref().and_then(|language| language.id_of(path));
        id.ok_or_else(|| crate::relay::unsupported(path))
    }

    fn send_text(&mut self, path: &Path, text: &str, pinned: bool, rpc: &Rpc) -> Result<()> {
        let (uri, language, version) = (uri::from_path(path), self.language_id(path)?, self.turn);
        if self.is(|language| language.pushes_diagnostics) {
            self.client.signals.expect(path, version);
        }
        if self.open.insert(path.to_path_buf(), Document { used: self.turn, pinned }).is_some() {
            let params =
                json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"text": text}]});
            rpc.notify("textDocument/didChange", &params);
        } else {
            let document = json!({"uri": uri, "languageId": language, "version": version, "text": text});
            rpc.notify("textDocument/didOpen", &json!({"textDocument": document}));
        }
        Ok(())
    }

    fn close(&mut self, path: &Path, rpc: &Rpc) {
        self.open.remove(path);
        self.client.signals.forget(|file| file == path);
        rpc.notify("textDocument/didClose", &json!({"textDocument": {"uri": uri::from_path(path)}}));
    }
}

//! Document sync: tells a provider what has changed, and which files are open.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use policies::Policy;
use protocol::config::Limits;
use protocol::{Result, uri};
use serde_json::json;

use super::{Inbox, Rpc};
use crate::boundary::Boundary;

pub struct Documents {
    policy: &'static Policy,
    open: HashMap<PathBuf, Document>,
    /// Open with an overlay's text. The next turn restores them, even if that request was cancelled.
    overlaid: Vec<PathBuf>,
    max_open: usize,
    /// Counts requests. It serves as each document's version and as the time of its last use.
    turn: i32,
}

struct Document {
    used: i32,
    /// The provider has no other way to read it, so it stays open.
    pinned: bool,
}

impl Documents {
    pub fn new(policy: &'static Policy, limits: Limits) -> Self {
        Self {
            policy,
            open: HashMap::new(),
            overlaid: Vec::new(),
            max_open: limits.open_files as usize,
            turn: 0,
        }
    }

    /// Begins a request's turn by passing on the changes since the last one, and returns their paths.
    pub fn sync(&mut self, inbox: &Inbox, boundary: &Boundary, rpc: &Rpc) -> Vec<PathBuf> {
        self.turn = self.turn.saturating_add(1);
        let pending = inbox.take();
        // To ty, a file that it saw in an overlay is not new, so it must list the directory again.
        let made =
            self.overlaid.iter().filter(|path| pending.get(*path).is_some_and(|change| !change.existed));
        let dirs = made.filter_map(|path| path.parent());
        let mut events = Vec::from_iter(dirs.map(|dir| json!({"uri": uri::from_path(dir), "type": 1})));
        self.lift_overlay(boundary, rpc);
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
            } else if change.existed && change.exists {
                self.force_reading(path, boundary, rpc);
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

    fn is_pinned(&self, path: &Path) -> bool {
        self.open.get(path).is_some_and(|document| document.pinned)
    }

    /// Closing a document makes a server read the file, whatever its modification time.
    fn force_reading(&mut self, path: &Path, boundary: &Boundary, rpc: &Rpc) {
        let is_needed =
            self.policy.language.as_ref().is_some_and(|language| language.trusts_modification_time);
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
        rpc.notify("textDocument/didClose", &json!({"textDocument": {"uri": uri::from_path(path)}}));
    }
}

//! Document sync: tells a provider what has changed, and which files are open.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use policies::{Access, Policy};
use protocol::config::Limits;
use protocol::{Code, Error, Result, is_notebook, uri};
use serde_json::{Value, json};

use crate::{Backlog, Channel, Client, Ended, Located, Quirks, UnsavedTexts, notebook};

pub struct Documents {
    policy: &'static Policy,
    quirks: &'static Quirks,
    open: HashMap<PathBuf, Document>,
    /// Open with an overlay's text. The next turn restores them, even if that request was cancelled.
    overlaid: Vec<PathBuf>,
    /// The editor's texts as the provider last heard of them. Their documents stay open.
    unsaved: UnsavedTexts,
    pub max_open: usize,
    /// Open documents whose new text a server with a check request may not have parsed yet.
    unparsed: BTreeSet<PathBuf>,
    /// Files that a server which knows only what was opened has taken in. It keeps them once they are closed.
    indexed: HashSet<PathBuf>,
    /// The file that configures each source that was asked about. `None` if no project claims it.
    configurations: HashMap<PathBuf, Option<String>>,
    /// Of closed files, with whether the first line counts: whether the server would miscount in them.
    miscounted: HashMap<(OsString, bool), bool>,
    client: Arc<Client>,
    /// Counts requests. It serves as each document's version and as the time of its last use.
    turn: i32,
}

struct Document {
    used: i32,
    /// The provider has no other way to read it, so it stays open.
    pinned: bool,
    /// What the server holds, if the next text may be sent as a change to it.
    text: Option<String>,
}

impl Documents {
    pub fn new(policy: &'static Policy, limits: Limits, client: Arc<Client>) -> Self {
        let quirks = Quirks::of(policy);
        Self {
            policy,
            quirks,
            open: HashMap::new(),
            overlaid: Vec::new(),
            unsaved: UnsavedTexts::default(),
            max_open: quirks
                .max_open_files
                .map_or(usize::MAX, usize::from)
                .min(limits.open_files as usize)
                .max(1),
            unparsed: BTreeSet::new(),
            indexed: HashSet::new(),
            miscounted: HashMap::new(),
            configurations: HashMap::new(),
            client,
            turn: 0,
        }
    }

    /// Begins a request's turn by passing on the changes since the last one, and returns their paths.
    pub fn sync(&mut self, backlog: &Backlog, channel: &dyn Channel) -> Vec<PathBuf> {
        let is_first = self.turn == 0;
        if is_first {
            self.client.derived.show_documents(channel);
        }
        self.turn = self.turn.saturating_add(1);
        if !self.overlaid.is_empty() && self.quirks.ready.diagnostics {
            // Its index holds the overlay's text.
            backlog.break_off();
        }
        let was_overlaid = !self.overlaid.is_empty();
        let pending = backlog.take();
        // To ty, a file that it saw in an overlay or unsaved is not new, so it must list the directory again.
        let shown = self.overlaid.iter().chain(self.unsaved.keys());
        let made = shown.filter(|path| pending.get(*path).is_some_and(|change| !change.existed));
        let dirs = made.filter_map(|path| path.parent());
        let mut events = Vec::from_iter(dirs.map(|dir| json!({"uri": uri::from_path(dir), "type": 1})));
        self.lift_overlay(channel);
        let edited = crate::unsaved::catch_up(&mut self.unsaved, channel.unsaved());
        if was_overlaid || !pending.is_empty() || !edited.is_empty() {
            // A change to one file can change what is wrong with any other.
            self.client.signals.forget(|_| true);
            // An import can draw a file into a project.
            self.configurations.clear();
        }
        let reads_late = self.quirks.reads_late;
        for (path, change) in &pending {
            let is_undescribed = change.exists && !change.existed && self.client.is_undescribed(path);
            if is_undescribed || self.client.derived.is_outdated_by(path, change) {
                backlog.break_off();
            }
            [false, true]
                .into_iter()
                .for_each(|on_first_line| _ = self.miscounted.remove(&(path.into(), on_first_line)));
            let was_open = self.open.contains_key(path);
            let is_unsaved = self.unsaved.contains_key(path);
            if is_unsaved || (was_open && edited.contains(path)) {
                // The editor decides what this document holds.
            } else if was_open || change.unreached {
                let sent = change.exists && self.send(path, change.unreached, channel).is_ok();
                if was_open && !sent {
                    self.close(path, channel);
                }
                if change.unreached && !sent && !is_notebook(path) {
                    backlog.break_off();
                }
            } else if change.exists && (change.existed || reads_late) {
                self.force_reading(path, channel);
            }
            if reads_late && !change.exists && !is_unsaved && self.send_text(path, "", false, channel).is_ok()
            {
                self.close(path, channel);
            }
            // LSP's numbers for created, changed and deleted.
            let kind = match (change.existed, change.exists) {
                (false, true) => 1,
                (true, true) => 2,
                (_, false) => 3,
            };
            events.push(json!({"uri": uri::from_path(path), "type": kind}));
        }
        edited.iter().for_each(|path| self.follow_editor(path, channel));
        if !events.is_empty() {
            channel.notify("workspace/didChangeWatchedFiles", json!({"changes": events}));
        }
        if is_first || was_overlaid || !pending.is_empty() {
            self.client.ask_for_echo(self.turn, channel);
        }
        pending.into_keys().collect()
    }

    /// Passes on a file's unsaved text, or the disk's once the editor has let go of it.
    fn follow_editor(&mut self, path: &Path, channel: &dyn Channel) {
        let text = self.unsaved.get(path).cloned();
        if self.policy.language.is_some() {
            match text {
                Some(text) if self.send_text(path, &text, self.is_pinned(path), channel).is_ok() => {
                    self.tell_other_folders(path, channel);
                }
                None if self.is_open(path) => self.restore(path, channel),
                _ => {}
            }
        } else if self.policy.workspace.access == Access::Sources {
            let method = if text.is_some() { "textDocument/didOpen" } else { "textDocument/didClose" };
            let document = json!({"uri": uri::from_path(path), "text": text.as_deref()});
            channel.notify(method, json!({"textDocument": document}));
        }
    }

    /// Shows the server other texts until the next turn. Files of other languages are passed over.
    pub fn overlay(&mut self, texts: &[(PathBuf, String)], channel: &dyn Channel) {
        self.turn = self.turn.saturating_add(i32::from(!texts.is_empty()));
        for (path, text) in texts {
            if self.send_text(path, text, self.is_pinned(path), channel).is_ok() {
                self.overlaid.push(path.clone());
                self.note_new_text(path);
                self.tell_other_folders(path, channel);
            }
        }
    }

    fn lift_overlay(&mut self, channel: &dyn Channel) {
        if self.overlaid.is_empty() {
            return;
        }
        for path in std::mem::take(&mut self.overlaid) {
            self.restore(&path, channel);
        }
        // A document's version must rise with each text.
        self.turn = self.turn.saturating_add(1);
    }

    /// Gives an open document its file's text again.
    fn restore(&mut self, path: &Path, channel: &dyn Channel) {
        if self.send(path, self.is_pinned(path), channel).is_err() {
            self.close(path, channel);
            let deleted = json!({"uri": uri::from_path(path), "type": 3});
            channel.notify("workspace/didChangeWatchedFiles", json!({"changes": [deleted]}));
        } else {
            self.tell_other_folders(path, channel);
        }
    }

    /// Opens files, passing over those that cannot be read. A server that knows only what was opened
    /// gets a few at a time, and is waited for.
    pub async fn show(&mut self, files: &[PathBuf], channel: &dyn Channel) -> Result<(), Ended> {
        if !self.quirks.ready.diagnostics {
            files.iter().for_each(|file| drop(self.open(file, channel)));
            return Ok(());
        }
        let new: Vec<_> = files.iter().filter(|file| !self.indexed.contains(*file)).collect();
        for batch in new.chunks(self.max_open) {
            self.turn = self.turn.saturating_add(1);
            batch.iter().for_each(|file| drop(self.open(file, channel)));
            self.trim(channel);
            self.settle(channel).await?;
        }
        Ok(())
    }

    /// Opens one file of each project that some files lie in, unless one is open, and each file that lies in
    /// none. Says whether it opened any.
    pub async fn cover(&mut self, files: &[&PathBuf], channel: &dyn Channel) -> Result<bool, Ended> {
        let Some(rules) = self.policy.language.as_ref().and_then(|it| it.configuration.as_ref()) else {
            return Ok(false);
        };
        let files = Vec::from_iter(files.iter().filter(|file| self.language_id(file).is_ok()));
        if files.iter().all(|file| self.is_open(file)) {
            return Ok(false);
        }
        let unknown = files.iter().filter(|file| !self.configurations.contains_key(file.as_path()));
        for (file, answer) in Vec::from_iter(unknown.map(|file| (file, channel.ask_configuration(file)))) {
            let answer = answer.await?;
            let named = answer[&rules.field].as_str().filter(|file| Path::new(file).is_absolute());
            self.configurations.insert(file.to_path_buf(), named.map(str::to_owned));
        }
        let mut covered = HashSet::<String>::from_iter(
            self.open.keys().filter_map(|it| self.configurations.get(it)?.clone()),
        );
        let count = self.open.len();
        for file in files {
            if self.configurations[file.as_path()].clone().is_none_or(|project| covered.insert(project)) {
                let _ = self.open(file, channel);
            }
        }
        Ok(self.open.len() > count)
    }

    /// Waits until a server that knows only what was opened has taken in every open document.
    pub async fn settle(&mut self, channel: &dyn Channel) -> Result<(), Ended> {
        if self.quirks.ready.diagnostics {
            for file in
                self.open.keys().filter(|file| !self.indexed.contains(*file)).cloned().collect::<Vec<_>>()
            {
                self.client.signals.diagnostics(&file, channel).await?;
                self.indexed.insert(file);
            }
        }
        Ok(())
    }

    /// Such a server first checks a changed document against the other files as they were. So each is
    /// opened anew, once it has all the texts.
    pub async fn reopen_overlay(
        &mut self,
        texts: &[(PathBuf, String)],
        channel: &dyn Channel,
    ) -> Result<(), Ended> {
        if texts.is_empty() || !self.quirks.ready.diagnostics {
            return Ok(());
        }
        let others =
            self.open.iter().filter(|(path, _)| self.may_close(path) && !self.overlaid.contains(path));
        others
            .map(|(path, _)| path.clone())
            .collect::<Vec<_>>()
            .iter()
            .for_each(|path| self.close(path, channel));
        self.turn = self.turn.saturating_add(1);
        for (path, text) in texts {
            if self.is_open(path) {
                self.close(path, channel);
                let _ = self.send_text(path, text, false, channel);
                self.client.signals.diagnostics(path, channel).await?;
            }
        }
        Ok(())
    }

    fn note_new_text(&mut self, path: &Path) {
        self.unparsed.extend(self.quirks.check.as_ref().map(|_| path.into()));
    }

    /// Until a changed document is parsed, the server answers about other files from its old declarations.
    pub async fn have_parsed(&mut self, channel: &dyn Channel) -> Result<(), Ended> {
        while let Some(path) = self.unparsed.first() {
            channel.ask_to_check(path).await?;
            self.unparsed.pop_first();
        }
        Ok(())
    }

    /// What a server that pushes diagnostics has to say of an open document. `None` if it published nothing.
    pub async fn diagnostics(&self, path: &Path, channel: &dyn Channel) -> Result<Option<Value>, Ended> {
        let signals = &self.client.signals;
        if self.quirks.check.is_none() {
            return signals.diagnostics(path, channel).await;
        }
        signals.expect(path, self.turn);
        channel.ask_to_check(path).await.map(|()| signals.published(path))
    }

    /// Makes a server that pushes diagnostics check an open document again, if files changed since it did.
    pub fn recheck(&mut self, path: &Path, channel: &dyn Channel) {
        if self.quirks.check.is_none() && !self.client.signals.expects(path) {
            let _ = self.send(path, self.is_pinned(path), channel);
        }
    }

    fn may_close(&self, path: &Path) -> bool {
        !self.is_pinned(path) && !self.unsaved.contains_key(path)
    }

    fn is_pinned(&self, path: &Path) -> bool {
        self.open.get(path).is_some_and(|document| document.pinned)
    }

    /// Closing a document makes a server read the file, whatever its modification time.
    fn force_reading(&mut self, path: &Path, channel: &dyn Channel) {
        let is_needed = self.quirks.trusts_modification_time || self.quirks.reads_late;
        if is_needed && self.send(path, false, channel).is_ok() {
            self.tell_other_folders(path, channel);
            self.close(path, channel);
        }
    }

    /// A document's text reaches only the folder that holds it, until the others hear of a change.
    fn tell_other_folders(&self, path: &Path, channel: &dyn Channel) {
        if self.quirks.environments.is_some() && self.client.has_several_folders() {
            let changed = json!({"uri": uri::from_path(path), "type": 2});
            channel.notify("workspace/didChangeWatchedFiles", json!({"changes": [changed]}));
        }
    }

    pub fn is_open(&self, path: &Path) -> bool {
        self.open.contains_key(path)
    }

    /// Whether the server, reading the file from disk, counts positions in it otherwise than LSP does.
    pub fn is_miscounted(&mut self, place: &Located, channel: &dyn Channel) -> bool {
        let Located { file, on_first_line } = place;
        // A server may count a byte order mark as a column. Sent text has none.
        let has_bom =
            || *on_first_line && channel.peek(file).is_some_and(|start| start == "\u{feff}".as_bytes());
        let has_lone_return = || {
            self.quirks.counts_only_line_feeds
                && channel.read(file).is_ok_and(|text| matches!(with_line_feeds(&text), Cow::Owned(_)))
        };
        let key = (file.into(), *on_first_line);
        let is_miscounted = self.miscounted.get(&key).copied().unwrap_or_else(|| {
            self.language_id(file).is_ok() && !is_notebook(file) && (has_bom() || has_lone_return())
        });
        self.miscounted.insert(key, is_miscounted);
        is_miscounted && !self.is_open(file)
    }

    pub fn open(&mut self, path: &Path, channel: &dyn Channel) -> Result<()> {
        match self.open.get_mut(path) {
            Some(document) => document.used = self.turn,
            None => self.send(path, false, channel)?,
        }
        Ok(())
    }

    /// A server never reads a notebook by itself, so each that a request is about must be open.
    pub async fn open_notebook(&mut self, path: &Path, channel: &dyn Channel) -> Result<()> {
        if is_notebook(path) && !self.is_open(path) {
            self.send_text(path, &channel.notebook(path).await?, false, channel)?;
        }
        Ok(())
    }

    /// Closes the longest unused documents that are over the limit, but none of this turn's.
    pub fn trim(&mut self, channel: &dyn Channel) {
        let Some(excess @ 1..) = self.open.len().checked_sub(self.max_open) else { return };
        let closable = self.open.iter().filter(|(path, it)| self.may_close(path) && it.used < self.turn);
        let mut closable: Vec<_> = closable.map(|(path, document)| (document.used, path.clone())).collect();
        closable.sort_unstable();
        closable.iter().take(excess).for_each(|(_, path)| self.close(path, channel));
    }

    fn send(&mut self, path: &Path, pinned: bool, channel: &dyn Channel) -> Result<()> {
        self.language_id(path)?;
        if is_notebook(path) {
            // So one that changes is closed, until a request needs it again.
            return Err(Code::InvalidArgument.because("a notebook's JSON is shown to no server"));
        }
        self.send_text(path, &channel.read(path)?, pinned, channel)
    }

    fn language_id(&self, path: &Path) -> Result<&'static str> {
        let id = self.policy.language.as_ref().and_then(|language| language.id_of(path));
        id.ok_or_else(|| unsupported(path))
    }

    fn send_text(&mut self, path: &Path, text: &str, pinned: bool, channel: &dyn Channel) -> Result<()> {
        let (uri, language, version) = (uri::from_path(path), self.language_id(path)?, self.turn);
        let text = if self.quirks.counts_only_line_feeds { with_line_feeds(text) } else { text.into() };
        if self.quirks.pushes_diagnostics {
            self.client.signals.expect(path, version);
        }
        // A keystroke must not cost the length of its file. Servers disagree about a lone carriage return.
        let is_typed_in = self.unsaved.contains_key(path) && self.client.takes_ranges();
        let is_kept = is_typed_in && matches!(with_line_feeds(&text), Cow::Borrowed(_));
        let document = Document { used: self.turn, pinned, text: is_kept.then(|| text.to_string()) };
        let last = self.open.insert(path.to_path_buf(), document);
        if is_notebook(path) {
            if last.is_some() {
                notebook::close(path, channel);
            }
            notebook::open(path, language, version, &text, channel);
        } else if let Some(last) = last {
            let change = match last.text.filter(|_| is_kept) {
                Some(last) => crate::splice::as_change(&last, &text),
                None => json!({"text": text}),
            };
            let params =
                json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [change]});
            channel.notify("textDocument/didChange", params);
            self.note_new_text(path);
        } else {
            let document = json!({"uri": uri, "languageId": language, "version": version, "text": text});
            channel.notify("textDocument/didOpen", json!({"textDocument": document}));
        }
        Ok(())
    }

    fn close(&mut self, path: &Path, channel: &dyn Channel) {
        self.open.remove(path);
        self.unparsed.remove(path);
        self.client.signals.forget(|file| file == path);
        if is_notebook(path) {
            return notebook::close(path, channel);
        }
        channel.notify("textDocument/didClose", json!({"textDocument": {"uri": uri::from_path(path)}}));
    }
}

/// For a server to which a carriage return by itself is only white space: the line that each one ends for LSP
/// is made up at the next line feed. The code keeps its meaning, and all later lines their numbers.
fn with_line_feeds(text: &str) -> Cow<'_, str> {
    let lone_returns = |line: &str| line.strip_suffix("\r\n").unwrap_or(line).matches('\r').count();
    if !text.contains('\r') || text.split_inclusive('\n').all(|line| lone_returns(line) == 0) {
        return text.into();
    }
    text.split_inclusive('\n').map(|line| line.to_owned() + &"\n".repeat(lone_returns(line))).collect()
}

fn unsupported(file: &Path) -> Error {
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

//! A plain LSP client. Lines and columns start at 0, as in the protocol.

use std::path::Path;
use std::process::Command;

use protocol::uri;
use serde_json::{Value, json};

use crate::{Host, Sandbox, Tree};

pub struct Editor {
    pub wire: Host,
    /// Its workspace folder, as it spells that.
    pub root: Tree,
    /// The server's.
    pub capabilities: Value,
    version: u64,
}

impl Sandbox {
    /// An initialized client of `glovebox lsp`, with the root as its folder.
    pub fn editor(&self, capabilities: Value) -> Editor {
        Editor::start(self.command(&["lsp"]).current_dir(self.base.path("home")), &self.root.0, capabilities)
    }
}

impl Editor {
    pub fn start(server: &mut Command, folder: &Path, capabilities: Value) -> Self {
        let mut wire = Host::start_with(server, true);
        let folders = json!([{"uri": uri::from_path(folder), "name": "root"}]);
        let params = json!({"processId": null, "workspaceFolders": folders, "capabilities": capabilities});
        let capabilities = wire.request("initialize", params)["capabilities"].take();
        let mut editor = Self { wire, root: Tree(folder.into()), capabilities, version: 0 };
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, file: &str) -> String {
        uri::from_path(&self.root.path(file))
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.wire.send(json!({"method": method, "params": params}));
    }

    /// Opens a file with the disk's text.
    pub fn open(&mut self, file: &str) {
        self.open_with(file, &self.root.read(file));
    }

    pub fn open_with(&mut self, file: &str, text: &str) {
        self.version += 1;
        let document =
            json!({"uri": self.uri(file), "languageId": "any", "version": self.version, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn type_at(&mut self, file: &str, line: u32, character: u32, text: &str) {
        let position = json!({"line": line, "character": character});
        self.change(file, json!({"range": {"start": position, "end": position}, "text": text}));
    }

    pub fn change(&mut self, file: &str, change: Value) {
        self.version += 1;
        let document = json!({"uri": self.uri(file), "version": self.version});
        self.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": [change]}));
    }

    pub fn close(&mut self, file: &str) {
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": self.uri(file)}}));
    }

    /// The parameters that name a place, with some more.
    pub fn at(&self, file: &str, line: u32, character: u32, mut more: Value) -> Value {
        more["textDocument"] = json!({"uri": self.uri(file)});
        more["position"] = json!({"line": line, "character": character});
        more
    }

    /// The whole response to a request.
    #[track_caller]
    pub fn response(&mut self, method: &str, params: Value) -> Value {
        let id = self.wire.begin(method, params);
        self.wire.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    /// The result of a `textDocument/` request at a place.
    #[track_caller]
    pub fn ask(&mut self, method: &str, file: &str, line: u32, character: u32) -> Value {
        self.ask_with(method, (file, line, character), json!({}))
    }

    #[track_caller]
    pub fn ask_with(
        &mut self,
        method: &str,
        (file, line, character): (&str, u32, u32),
        more: Value,
    ) -> Value {
        let params = self.at(file, line, character, more);
        self.wire.request(&format!("textDocument/{method}"), params)
    }

    /// The diagnostics that are pushed for the document that was last opened or changed.
    #[track_caller]
    pub fn pushed(&mut self, file: &str) -> Value {
        let (uri, version) = (self.uri(file), self.version);
        let fits =
            |message: &Value| message["params"]["uri"] == uri && message["params"]["version"] == version;
        self.wire.wait_for(fits)["params"]["diagnostics"].take()
    }

    /// Takes the messages that the user has been shown so far.
    pub fn shown(&mut self) -> Vec<String> {
        let shown = self.wire.unread.extract_if(.., |message| message["method"] == "window/showMessage");
        shown.map(|message| message["params"]["message"].as_str().unwrap().into()).collect()
    }

    /// Locations as `file:line:start-end`.
    #[track_caller]
    pub fn places(&self, locations: &Value) -> Vec<String> {
        let place = |at: &Value| {
            let file =
                at["uri"].as_str().unwrap().strip_prefix(&self.uri("")).unwrap_or_else(|| panic!("{at}"));
            let (start, end) = (&at["range"]["start"], &at["range"]["end"]);
            format!("{file}:{}:{}-{}", start["line"], start["character"], end["character"])
        };
        locations.as_array().unwrap_or_else(|| panic!("not a list: {locations}")).iter().map(place).collect()
    }

    /// A workspace edit in its older form, as `file:line:start-end text`.
    #[track_caller]
    pub fn edits(&self, edit: &Value) -> Vec<String> {
        let mut all = Vec::new();
        for (uri, edits) in edit["changes"].as_object().unwrap_or_else(|| panic!("no changes: {edit}")) {
            for edit in edits.as_array().unwrap() {
                let place = self.places(&json!([{"uri": uri, "range": edit["range"]}])).concat();
                all.push(format!("{place} {}", edit["newText"].as_str().unwrap()));
            }
        }
        all
    }
}

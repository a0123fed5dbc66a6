//! What the editor can do, which folders it has open, and what its user has been told.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use protocol::{RealPath, uri};
use serde_json::{Value, json};

use super::columns::Encoding;
use super::markdown;
use super::wire::Output;

/// LSP's number for a warning.
const WARNING: u8 = 2;
/// Past this many, the earlier ones may be told again.
const MAX_TOLD: usize = 256;

pub struct Client {
    pub output: Output,
    pub encoding: Encoding,
    capabilities: Value,
    folders: RefCell<Vec<Folder>>,
    told: RefCell<HashSet<String>>,
}

struct Folder {
    uri: String,
    /// Where it really is, and the editor's path to it, if a symlink makes them differ.
    alias: Option<(PathBuf, PathBuf)>,
}

impl Folder {
    fn new(uri: &str) -> Self {
        let alias = uri::to_path(uri).and_then(|spelled| Some((spelled.real_path().ok()?, spelled)));
        Self { uri: uri.into(), alias: alias.filter(|(real, spelled)| real != spelled) }
    }
}

fn uris(folders: &Value) -> impl Iterator<Item = &str> {
    folders.as_array().into_iter().flatten().filter_map(|folder| folder["uri"].as_str())
}

impl Client {
    /// `params` are those of `initialize`. Its options are not read, since a repository's settings can fill them.
    pub fn new(params: &Value, output: Output) -> Self {
        let mut folders = Vec::from_iter(uris(&params["workspaceFolders"]).map(Folder::new));
        if folders.is_empty() {
            let by_path = || params["rootPath"].as_str().map(|path| uri::from_path(path.as_ref()));
            let root = params["rootUri"].as_str().map(String::from).or_else(by_path);
            folders.extend(root.as_deref().map(Folder::new));
        }
        let capabilities = params["capabilities"].clone();
        let encoding = Encoding::negotiate(&capabilities["general"]["positionEncodings"]);
        Self { output, encoding, capabilities, folders: folders.into(), told: RefCell::default() }
    }

    /// Whether the capability at a JSON pointer is there, and is not `false`.
    pub fn can(&self, pointer: &str) -> bool {
        self.capabilities.pointer(pointer).is_some_and(|it| !it.is_null() && *it != false)
    }

    /// Whether the list of formats at a JSON pointer has Markdown.
    pub fn shows_markdown(&self, pointer: &str) -> bool {
        let formats = self.capabilities.pointer(pointer).and_then(Value::as_array);
        formats.is_some_and(|formats| formats.iter().any(|format| format == "markdown"))
    }

    pub fn folders(&self) -> Vec<String> {
        self.folders.borrow().iter().map(|folder| folder.uri.clone()).collect()
    }

    pub fn change_folders(&self, event: &Value) {
        let mut folders = self.folders.borrow_mut();
        let removed = Vec::from_iter(uris(&event["removed"]).map(uri::to_path));
        folders.retain(|folder| !removed.contains(&uri::to_path(&folder.uri)));
        folders.extend(uris(&event["added"]).map(Folder::new));
    }

    /// Under another spelling, an editor would open a file in a second buffer.
    pub fn uri_of(&self, file: &Path) -> String {
        let respelled = |folder: &Folder| {
            let (real, spelled) = folder.alias.as_ref()?;
            Some(spelled.join(file.strip_prefix(real).ok()?))
        };
        uri::from_path(self.folders.borrow().iter().find_map(respelled).as_deref().unwrap_or(file))
    }

    pub fn tell(&self, message: impl Display) {
        let message = format!("glovebox: {}", markdown::message(message));
        self.output.notify("window/showMessage", json!({"type": WARNING, "message": message}));
    }

    /// For what would otherwise be said at each keystroke.
    pub fn tell_once(&self, message: impl Display) {
        let mut told = self.told.borrow_mut();
        if told.len() > MAX_TOLD {
            told.clear();
        }
        if told.insert(message.to_string()) {
            self.tell(message);
        }
    }
}

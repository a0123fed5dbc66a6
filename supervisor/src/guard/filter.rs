//! The allow-list of a frontend's calls, and the check of every URI in a message against the boundary.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

use protocol::ipc::Call;
use protocol::{Code, Error, Result, uri};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::boundary::Boundary;

/// Each method that a frontend may send, and where its parameters name the document.
const METHODS: &[(&str, &str)] = &[
    ("textDocument/definition", "textDocument"),
    ("textDocument/declaration", "textDocument"),
    ("textDocument/typeDefinition", "textDocument"),
    ("textDocument/implementation", "textDocument"),
    ("textDocument/references", "textDocument"),
    ("textDocument/rename", "textDocument"),
    ("textDocument/codeAction", "textDocument"),
    ("textDocument/hover", "textDocument"),
    ("textDocument/completion", "textDocument"),
    ("completionItem/resolve", "textDocument"),
    ("textDocument/signatureHelp", "textDocument"),
    ("textDocument/documentSymbol", "textDocument"),
    ("textDocument/diagnostic", "textDocument"),
    ("textDocument/prepareCallHierarchy", "textDocument"),
    ("textDocument/prepareTypeHierarchy", "textDocument"),
    ("typeHierarchy/supertypes", "item"),
    ("callHierarchy/incomingCalls", "item"),
    ("callHierarchy/outgoingCalls", "item"),
];

pub fn not_allowed(what: &str) -> Error {
    Code::InvalidArgument.because(format!("the relay does not pass {what}"))
}

pub struct Filter<'a> {
    boundary: &'a Boundary,
    /// By URI: the canonical path, and its URI.
    verdicts: HashMap<String, Result<(PathBuf, String)>>,
    pub dropped: usize,
    /// The files that were let through, and whether a location may lie on the first line.
    pub located: HashMap<OsString, bool>,
}

impl<'a> Filter<'a> {
    pub fn new(boundary: &'a Boundary) -> Self {
        Self { boundary, verdicts: HashMap::new(), dropped: 0, located: HashMap::new() }
    }

    fn check(&mut self, uri: &str) -> Result<(PathBuf, String)> {
        let verdict = self.verdicts.entry(uri.into()).or_insert_with(|| {
            let path = uri::to_path(uri).filter(|path| path.to_str().is_some_and(|path| path.len() < 4096));
            let checked =
                self.boundary.check(&path.ok_or_else(|| not_allowed("a URI that is not a local file"))?)?;
            Ok((checked.path().into(), uri::from_path(checked.path())))
        });
        verdict.clone()
    }

    pub fn document_of(&mut self, call: &Call) -> Result<PathBuf> {
        let (_, holder) = METHODS
            .iter()
            .find(|(method, _)| *method == call.method)
            .ok_or_else(|| not_allowed(&call.method))?;
        Ok(self.check(call.params[holder]["uri"].as_str().unwrap_or_default())?.0)
    }

    pub fn answer(&mut self, mut answer: Value) -> serde_json::Result<Box<RawValue>> {
        if !self.keep(&mut answer) {
            self.dropped += 1;
            answer = Value::Null;
        }
        to_raw_value(&answer)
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
        let Some((path, uri)) = field.as_str().and_then(|uri| self.check(uri).ok()) else { return false };
        *self.located.entry(path.into()).or_default() |= on_first_line;
        *field = uri.into();
        true
    }
}

//! How a server is shown a notebook: as a notebook of one cell, which holds all the Python and has the file's
//! own URI. So requests and answers name the file itself, and the server allows what IPython does.

use std::path::Path;

use protocol::uri;
use serde_json::json;

use crate::Channel;

/// LSP's number for a cell of code.
const CODE: u8 = 2;

/// The notebook itself needs another URI. ty looks for modules beside it only if that ends as a script's does.
fn uri_around(cell: &str) -> String {
    format!("{cell}%20as%20shown%20by%20glovebox.py")
}

pub fn open(file: &Path, language: &str, version: i32, code: &str, channel: &dyn Channel) {
    let cell = uri::from_path(file);
    let notebook = json!({
        "uri": uri_around(&cell),
        "notebookType": "jupyter-notebook",
        "version": version,
        "cells": [{"kind": CODE, "document": cell}],
    });
    let cells = [json!({"uri": cell, "languageId": language, "version": version, "text": code})];
    channel.notify(
        "notebookDocument/didOpen",
        json!({"notebookDocument": notebook, "cellTextDocuments": cells}),
    );
}

pub fn close(file: &Path, channel: &dyn Channel) {
    let cell = uri::from_path(file);
    let params =
        json!({"notebookDocument": {"uri": uri_around(&cell)}, "cellTextDocuments": [{"uri": cell}]});
    channel.notify("notebookDocument/didClose", params);
}

//! What the inspector derived from a project's build files for one server, and when that stops being true.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use protocol::inspector::Description;
use protocol::ipc::Call;
use protocol::uri;
use serde_json::{Value, json};

use crate::backlog::Pending;
use crate::{Channel, Folders};

const MAX_FOLDERS: usize = 1024;

pub struct Derived(Description);

impl Derived {
    /// Moves the description's folders to those of the server, whose first one is the project.
    pub(crate) fn new(mut description: Description, folders: &mut Folders) -> Self {
        let project = folders.keys().next().cloned().unwrap_or_default();
        let described = std::mem::take(&mut description.folders).into_iter().take(MAX_FOLDERS);
        for (dir, variables) in described.filter(|(dir, _)| dir.starts_with(&project)) {
            let own = folders.entry(dir).or_default();
            for (name, value) in variables.as_object().into_iter().flatten() {
                own[name] = value.clone();
            }
        }
        Self(description)
    }

    /// They stay open for as long as the server runs.
    pub(crate) fn show_documents(&self, channel: &dyn Channel) {
        let mut open = HashSet::new();
        for (version, (path, text)) in self.0.documents.iter().enumerate() {
            let mut document = json!({"uri": uri::from_path(path), "version": version});
            if open.insert(path) {
                (document["languageId"], document["text"]) = ("json".into(), text.as_str().into());
                channel.notify("textDocument/didOpen", json!({"textDocument": document}));
            } else {
                let params = json!({"textDocument": document, "contentChanges": [{"text": text}]});
                channel.notify("textDocument/didChange", params);
            }
        }
    }

    pub(crate) fn is_outdated_by(&self, path: &Path, change: &Pending) -> bool {
        let Description { files, names, .. } = &self.0;
        // Among dependencies, a directory may be all that is heard of.
        let holds_one =
            || files.range(path.to_path_buf()..).next().is_some_and(|file| file.starts_with(path));
        let ending =
            |parts: usize| PathBuf::from_iter(path.iter().skip(path.iter().count().saturating_sub(parts)));
        let is_named = || {
            [1, 2].into_iter().any(|parts| names.contains(&ending(parts)))
                || (protocol::is_notebook(path) && names.contains(&ending(2).with_file_name("*.ipynb")))
        };
        files.contains(path)
            || (change.exists != change.existed && (holds_one() || (change.exists && is_named())))
    }

    pub(crate) fn has_source_dir_for(&self, file: &Path) -> bool {
        self.0.source_dirs.as_ref().is_none_or(|dirs| file.ancestors().any(|dir| dirs.contains(dir)))
    }

    pub fn advice_on(&self, calls: &[Call]) -> Value {
        let is_wanted = calls.first().is_some_and(|call| call.method == "textDocument/diagnostic");
        if is_wanted { self.0.advice.clone() } else { Value::Null }
    }
}

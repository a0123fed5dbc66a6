//! A notebook's cells, for the tools to show and for a language server to read.

use std::path::Path;
use std::sync::Mutex;

use languages::ipython::{self, Translation};
use languages::notebook::{self, MALFORMED, Notebook};
use messages::notebook::{ImagineNotebook, NotebookText};
use protocol::{Code, Result};

use crate::ignored::Ignored;
use crate::lock;
use crate::workspace::Workspace;

pub fn read(workspace: &Workspace, ignored: &Mutex<Ignored>, file: &Path) -> Result<NotebookText> {
    if let Some(withheld) = lock(ignored).verdict(file) {
        return Err(withheld.refusal(file));
    }
    let unreadable =
        |reason| Code::FileUnreadable.because(format!("{} cannot be read: {reason}", file.display()));
    let source = workspace.source(file).filter(|_| protocol::is_notebook(file));
    let source = source.ok_or_else(|| unreadable("it is no notebook".to_owned()))?;
    let text = source.text().map_err(|skipped| unreadable(skipped.reason))?;
    Ok(NotebookText {
        text: text.into(),
        is_foreign: notebook::is_foreign(file, text),
        has_hidden_names: Translation::of(text).has_hidden_names,
    })
}

pub fn code(workspace: &Workspace, ignored: &Mutex<Ignored>, file: &Path) -> Result<String> {
    read(workspace, ignored, file).map(|notebook| ipython::for_server(&notebook.text))
}

pub fn imagine(ImagineNotebook { mut text, for_server }: ImagineNotebook) -> Result<String> {
    if !notebook::is_of_cells(&text) {
        let malformed = || Code::FileUnreadable.because(format!("a notebook cannot be checked: {MALFORMED}"));
        text = Notebook::read(&text).ok_or_else(malformed)?.text();
    }
    Ok(if for_server { ipython::for_server(&text) } else { text })
}

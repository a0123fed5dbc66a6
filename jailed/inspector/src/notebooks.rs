//! A notebook's cells, for the tools to show and for a language server to read.

use std::path::Path;
use std::sync::Mutex;

use languages::disk;
use languages::ipython::{self, Translation};
use languages::notebook::{self, MALFORMED, Notebook};
use languages::source::Source;
use messages::inspect::{Scope, Skipped};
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

/// A kernel looks beside its notebook first. Inside a package the server cannot be made to, since the package's
/// modules must not. So this fails where the server would take a namesake further up.
pub fn check_imports(source: &Source, scope: &Scope) -> Result<(), Skipped> {
    let Some(dir) = source.path.parent().filter(|_| protocol::is_notebook(&source.path)) else {
        return Ok(());
    };
    let is_in_project = |outer: &&Path| scope.projects.iter().any(|project| outer.starts_with(&project.dir));
    let above = || dir.ancestors().skip(1).take_while(is_in_project);
    let is_package = |dir: &Path| disk::exists(&dir.join("__init__.py"));
    if !dir.ancestors().take(above().count()).any(is_package) {
        return Ok(());
    }
    let offers =
        |dir: &Path, name: &str| disk::exists(&dir.join(format!("{name}.py"))) || is_package(&dir.join(name));
    let is_rivalled = |name: &&str| {
        offers(dir, name) && above().any(|outer| offers(outer, name) || offers(&outer.join("src"), name))
    };
    let (text, outline) = source.parsed()?;
    let mut names =
        outline.imports(text).filter_map(|(path, _)| path.split('.').next()).filter(|name| !name.is_empty());
    match names.find(is_rivalled) {
        Some(name) => Err(source
            .skipped(&format!("the server takes the `{name}` beside it for a namesake outside its package"))),
        None => Ok(()),
    }
}

pub fn imagine(ImagineNotebook { mut text, for_server }: ImagineNotebook) -> Result<String> {
    if !notebook::is_of_cells(&text) {
        let malformed = || Code::FileUnreadable.because(format!("a notebook cannot be checked: {MALFORMED}"));
        text = Notebook::read(&text).ok_or_else(malformed)?.text();
    }
    Ok(if for_server { ipython::for_server(&text) } else { text })
}

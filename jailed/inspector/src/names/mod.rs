//! The syntax behind a qualified name: what a qualifier may stand for, and where else a member comes from.

mod bases;
mod members;

use std::path::Path;

pub use bases::bases;
use languages::words::Word;
pub use members::members;
use messages::names::{Fit, FitQualifiers, IsMacroArgument};
use protocol::Position;

use crate::workspace::Workspace;

/// A package's entry file goes by its directory's name.
const ENTRY_FILES: [&str; 3] = ["index", "__init__", "mod"];
const PROTOTYPE: &str = "prototype";

pub fn fits(request: &FitQualifiers) -> Vec<Fit> {
    request.declarations.iter().map(|(file, containers)| fit(&request.qualifiers, file, containers)).collect()
}

/// Qualifiers name the enclosing declarations, and before those the module's path.
fn fit(qualifiers: &[String], file: &Path, containers: &[String]) -> Fit {
    let module = file.with_extension("");
    let path: Vec<_> = module.iter().filter_map(|part| part.to_str()).collect();
    let package =
        &path[..path.len() - usize::from(path.last().is_some_and(|last| ENTRY_FILES.contains(last)))];
    let ends_with_them = |is_kept: fn(&&str) -> bool| {
        let wanted: Vec<_> = qualifiers.iter().map(String::as_str).filter(is_kept).collect();
        let containers = containers.iter().map(String::as_str).filter(is_kept);
        !wanted.is_empty()
            && [&path[..], package]
                .iter()
                .any(|path| Vec::from_iter(path.iter().copied().chain(containers.clone())).ends_with(&wanted))
    };
    if qualifiers.is_empty() || ends_with_them(|_| true) {
        Fit::Exact
    } else if ends_with_them(|part| *part != PROTOTYPE) {
        Fit::Loose
    } else {
        Fit::No
    }
}

pub fn is_macro_argument(workspace: &mut Workspace, request: &IsMacroArgument) -> bool {
    request.files.iter().any(|(file, positions)| {
        let Some(source) = workspace.source(file) else { return false };
        let Ok(text) = source.text() else { return false };
        let word = Word::new(&request.name, source.language.spelling);
        let is_passed = |at: &Position| {
            let line = protocol::position::lines(text).nth(at.line as usize).unwrap_or_default();
            word.matches(line).any(|name| {
                line[..name.start].trim_end().ends_with('(') && line[name.end..].trim_start().starts_with(')')
            })
        };
        positions.iter().any(is_passed)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn qualifiers_name_containers_and_then_the_module() {
        let parts = |dotted: &str| Vec::from_iter(dotted.split_terminator('.').map(String::from));
        for (qualifiers, file, containers, expected) in [
            ("", "/a/b.py", "Cart", Fit::Exact),
            ("b.Cart", "/a/b.py", "Cart", Fit::Exact),
            ("b", "/a/b.py", "Cart", Fit::No),
            ("shop", "/shop/__init__.py", "", Fit::Exact),
            ("shop.Cart", "/shop/index.ts", "Cart", Fit::Exact),
            ("Router.prototype", "/a.js", "Router.prototype", Fit::Exact),
            ("Router", "/a.js", "Router.prototype", Fit::Loose),
            ("Cart.prototype", "/a.js", "Cart", Fit::Loose),
            ("prototype", "/a.js", "Cart", Fit::No),
        ] {
            let found = fit(&parts(qualifiers), Path::new(file), &parts(containers));
            assert_eq!(found, expected, "{qualifiers} for {containers} in {file}");
        }
    }
}

//! Where a grammar cannot parse a file.

use std::path::{Path, PathBuf};

use languages::{disk, grammar_for, ipython, notebook, syntax};
use messages::coverage::FindSyntaxErrors;
use messages::inspect::Skipped;
use protocol::Position;
use protocol::position::{lines, utf16_len};
use rayon::prelude::*;

use crate::workspace::Workspace;

/// The later ones mostly follow from the first.
const MAX_PER_FILE: usize = 20;
const MAX_QUOTED_BYTES: usize = 40;

pub fn find(
    workspace: &Workspace,
    request: &FindSyntaxErrors,
) -> Vec<Result<Vec<(Position, String)>, Skipped>> {
    let max_bytes = workspace.max_file_bytes();
    let examine = |(file, text): &(PathBuf, Option<String>)| {
        let found = match text {
            Some(text) => errors(file, text),
            None => disk::read_text(file, max_bytes).map_err(|error| disk::reason(&error)).and_then(|text| {
                errors(file, &notebook::text_of(file, text.into()).ok_or(notebook::MALFORMED)?)
            }),
        };
        found.map_err(|reason| Skipped { file: file.clone(), reason })
    };
    request.files.par_iter().map(examine).collect()
}

fn errors(file: &Path, text: &str) -> Result<Vec<(Position, String)>, String> {
    let grammar = grammar_for(file).ok_or("glovebox has neither a server nor a grammar for it")?;
    let tree = syntax::parse(&(grammar.language)(), ipython::code_of(file, text))
        .ok_or("it took too long to parse")?;
    let (mut found, mut pending) = (Vec::new(), vec![tree.root_node()]);
    while let Some(node) = pending.pop().filter(|_| found.len() < MAX_PER_FILE) {
        let faulty = Vec::from_iter(node.children(&mut node.walk()).filter(|child| child.has_error()));
        let message = if node.is_missing() {
            format!("Expected `{}`.", node.kind())
        } else if node.is_error() || (node.has_error() && faulty.is_empty()) {
            let code = lines(text.get(node.byte_range()).unwrap_or_default()).next().unwrap_or_default();
            format!("Cannot parse `{}`.", &code[..code.floor_char_boundary(MAX_QUOTED_BYTES)])
        } else {
            pending.extend(faulty.into_iter().rev());
            continue;
        };
        found.push((end_of(&text[..text.floor_char_boundary(node.start_byte())]), message));
    }
    Ok(found)
}

fn end_of(text: &str) -> Position {
    let breaks = text.matches(['\n', '\r']).count() - text.matches("\r\n").count();
    let last = text.rsplit(['\n', '\r']).next().unwrap_or_default();
    Position { line: breaks as u32, character: utf16_len(last) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fault_has_its_place() {
        for (file, text, expected) in [
            ("A.java", "class A {\r\n  String é = \"\"\r\n}", &[(1, 15)][..]),
            ("a.rb", "def a\n  1\nend\n", &[]),
            ("a.php", "<?php\n$a = 1;\n$b = = 2;\n", &[(2, 5)]),
        ] {
            let found = errors(Path::new(file), text).unwrap();
            assert_eq!(
                Vec::from_iter(found.iter().map(|(at, _)| (at.line, at.character))),
                expected,
                "{found:?}"
            );
        }
    }
}

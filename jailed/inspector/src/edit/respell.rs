//! Turns a language server's edits into a plan.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use languages::grammar_for;
use languages::positions::Checkpoints;
use languages::syntax;
use messages::edit::{Edit, FileEdits, Plan, Respell, TextEdit};
use protocol::{Code, Result};
use tree_sitter::Node;

use crate::workspace::Workspace;

pub fn plan(workspace: &mut Workspace, Respell { files, shorten }: Respell) -> Result<Plan> {
    let mut plan = Plan::default();
    for (file, edits) in files {
        let unusable = |cause: &str| Code::FileUnreadable.because(format!("{}: {cause}", file.display()));
        let source = workspace.source(&file).ok_or_else(|| unusable("it is not a source file"))?;
        let base = source.text().map_err(|skipped| unusable(&skipped.reason))?;
        let checkpoints = Checkpoints::new(base);
        let in_bytes = |TextEdit { range, text }| {
            Some(Edit {
                range: checkpoints.offset(base, range.start)?..checkpoints.offset(base, range.end)?,
                text,
            })
        };
        let mut edits: Vec<_> = edits.into_iter().map(in_bytes).collect::<Option<_>>().ok_or_else(|| {
            Code::FileChanged.because(format!("an edit does not fit {}. Call again", file.display()))
        })?;
        if shorten {
            edits = shortened(&file, base, edits);
        }
        plan.files.push(FileEdits { file, base: Some(base.into()), edits, to: None });
    }
    Ok(plan)
}

/// Servers spell out `{ a }` as `{ a: b }`, but renaming back would leave `{ a: a }`. Python's `a as a`
/// means a re-export, and stays.
fn shortened(file: &Path, base: &str, edits: Vec<Edit>) -> Vec<Edit> {
    let grammar =
        grammar_for(file).filter(|grammar| matches!(grammar.names[0], "typescript" | "tsx" | "javascript"));
    let Some(tree) = grammar.and_then(|grammar| syntax::parse(&(grammar.language)(), base.into())) else {
        return edits;
    };
    let key = |range: Range<usize>| (range.start, range.end);
    let mut texts: BTreeMap<_, _> = edits.into_iter().map(|edit| (key(edit.range), edit.text)).collect();
    syntax::visit(&tree, (), |trail, ()| {
        if let Some([first, second]) = halves(trail.node(0)) {
            let [was, will_be] = [None, Some(&texts)].map(|texts| {
                [&first, &second].map(|name| {
                    let edited = texts.and_then(|texts| texts.get(&key(name.clone())));
                    edited.map_or(&base[name.clone()], String::as_str)
                })
            });
            let is_bare = matches!(base[first.end..second.start].trim(), ":" | "as");
            if is_bare && was[0] != was[1] && will_be[0] == will_be[1] {
                texts.remove(&key(first.clone()));
                texts.insert((first.start, second.start), String::new());
            }
        }
        Some(())
    });
    texts.into_iter().map(|((start, end), text)| Edit { range: start..end, text }).collect()
}

/// The two names of `a: b` or `a as b`.
fn halves(node: Node) -> Option<[Range<usize>; 2]> {
    let fields = match node.kind() {
        "pair" | "pair_pattern" => ["key", "value"],
        "import_specifier" | "export_specifier" => ["name", "alias"],
        _ => return None,
    };
    let [first, second] = fields.map(|field| node.child_by_field_name(field));
    let second = match second? {
        with_default if with_default.kind() == "assignment_pattern" => {
            with_default.child_by_field_name("left")?
        }
        second => second,
    };
    (second.kind() == "identifier").then_some([first?.byte_range(), second.byte_range()])
}

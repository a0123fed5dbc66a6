//! Modules that code stores or passes on whole, as in `const plugins = [markdown, csv]`.

use std::path::{Path, PathBuf};

use messages::inspect::Role;
use messages::ledger::Form;
use protocol::Position;
use rayon::prelude::*;

use super::site::{callee, name_form};
use crate::evidence::Parsed;
use crate::prose::{Around, is_comment_line, is_word};
use crate::source::Source;
use crate::syntax::Trail;
use crate::typescript::SPELLING;
use crate::typescript::outline::MEMBER_NAMERS;
use crate::typescript::sought::{Fit, Target};
use crate::words::Word;

pub fn find(module: &Path, sources: &[&Source]) -> Vec<(PathBuf, Position)> {
    let (target, stem) = (Target::new(module, sources), super::module(module));
    let name = stem.file_name().unwrap_or_default().to_string_lossy();
    let in_source = |source: &Source| {
        let (file, _) = may_use_as_value(source.text().ok()?, &name).then(|| Parsed::of(source))??;
        let dir = source.path.parent()?;
        let mut imports =
            file.outline.imports(file.text).filter(|(path, _)| target.fit(dir, path) == Fit::Likely);
        let is_a_value = |at| {
            file.outline.offset(file.text, at).is_some_and(|at| is_used_as_value(&file, &file.trail(at)))
        };
        imports.find(|(_, at)| is_a_value(*at)).map(|(_, at)| (source.path.clone(), at))
    };
    sources.par_iter().filter_map(|source| in_source(source)).collect()
}

/// Rules out, without a parse, the many files that only take members from the module of this name.
fn may_use_as_value(text: &str, module: &str) -> bool {
    let line_at = |range| Around::new(text, range).line();
    let path_end = format!("/{module}");
    let paths =
        memchr::memmem::find_iter(text.as_bytes(), &path_end).map(|at| line_at(at..at + path_end.len()));
    paths.filter(|path| !path.after.starts_with(is_word) && !is_comment_line(path.before)).any(|path| {
        let Some((_, clause)) = path.before.split_once("* as ") else { return path.before.contains('(') };
        let variable = Word::new(&clause[SPELLING.widen(clause, 0..0)], SPELLING);
        variable.matches(text).map(line_at).any(|found| {
            !found.after.starts_with('.') && !found.before.contains("* as ") && !is_comment_line(found.before)
        })
    })
}

/// The trail ends at the opening quote of the module's path.
fn is_used_as_value(file: &Parsed, trail: &Trail) -> bool {
    let is_wrapping = |up: &usize| {
        matches!(trail.kind(*up), "string" | "arguments" | "await_expression" | "parenthesized_expression")
            || (trail.kind(*up) == "call_expression" && trail.kind(*up - 1) == "arguments" && *up < 4)
    };
    let taker = (1..trail.len()).find(|up| !is_wrapping(up)).unwrap_or(0);
    let variable = match trail.kind(taker) {
        "import_statement" => {
            let clause =
                file.text_of(trail.node(taker)).split_once("* as ").map(|(_, rest)| rest.trim_start());
            clause.map(|rest| &rest[SPELLING.widen(rest, 0..0)])
        }
        "variable_declarator" => trail
            .child(taker, "name")
            .filter(|name| name.kind() == "identifier")
            .map(|name| file.text_of(name)),
        "array" | "pair" | "ternary_expression" | "binary_expression" | "return_statement" | "arguments" => {
            return true;
        }
        "assignment_expression" => return file.text_of(trail.child(taker, "left")) != "module.exports",
        _ => None,
    };
    let Some(variable) = variable else { return false };
    let word = Word::new(variable, SPELLING);
    word.matches(file.text).any(|found| {
        let (trail, role) =
            (file.trail(found.start), file.outline.syntax(file.text, file.position(found.start)).role);
        let is_taken_apart = trail.child(1, "name").is_some_and(|name| name.kind() == "object_pattern");
        let is_assigned = trail.kind(1) == "assignment_expression" && trail.field(0) == "left";
        let is_passed = matches!(name_form(file, &trail, role), Form::Value | Form::Shorthand)
            && trail.kind(0) != "type_identifier"
            && !matches!(trail.kind(1), "nested_type_identifier" | "type_query")
            && !is_taken_apart
            && !MEMBER_NAMERS.contains(&callee(file, &trail, 0));
        role == Role::Name && (is_passed || is_assigned)
    })
}

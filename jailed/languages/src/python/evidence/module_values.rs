//! Modules that stand in for one another, as after `import dev as settings` and `import prod as settings`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use messages::ledger::Form;
use protocol::Position;
use rayon::prelude::*;

use super::site::name_form;
use super::variables::Bindings;
use crate::evidence::Parsed;
use crate::prose::Around;
use crate::python::SPELLING;
use crate::python::prefilter::last_word;
use crate::source::Source;
use crate::words::Word;

pub fn find(module: &Path, sources: &[&Source]) -> Vec<(PathBuf, Position)> {
    let module = super::module(module);
    let name = module.file_name().unwrap_or_default().to_string_lossy();
    let package = module.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let word = Word::new(&name, SPELLING);
    let in_source = |source: &&Source| {
        let text = source.text().ok().filter(|_| source.may_hold(&word))?;
        let mut imports = word
            .matches(text)
            .map(|found| (found.start, Around::new(text, found).line()))
            .filter(|(_, line)| may_come_from(*line, &package))
            .filter_map(|(start, line)| Some((start, imported_as(line)?)));
        let (at, _) =
            imports.find(|(_, variable)| has_rival(text, variable) || is_stored(source, variable))?;
        Some((source.path.clone(), source.parsed().ok()?.1.position(text, at)))
    };
    sources.par_iter().filter_map(in_source).collect()
}

fn statement_before(line: Around<'_>) -> &str {
    line.before.rsplit([':', ';']).next().unwrap_or_default().trim_start()
}

/// False for `from site import app`, where the module `app` lies in another package.
fn may_come_from(line: Around, package: &str) -> bool {
    let origin = statement_before(line).strip_prefix("from ").and_then(|rest| rest.split(' ').next());
    origin.is_none_or(|origin| origin.ends_with('.') || last_word(origin) == package)
}

fn is_imported(line: Around) -> bool {
    let statement = statement_before(line);
    (statement.starts_with("import ") || (statement.starts_with("from ") && statement.contains(" import ")))
        && !line.after.starts_with('.')
}

/// The variable that a name in an import is bound to.
fn imported_as(line: Around<'_>) -> Option<&str> {
    let alias = line.after.strip_prefix(" as ").map(|rest| &rest[SPELLING.widen(rest, 0..0)]);
    is_imported(line).then_some(alias.unwrap_or(line.name))
}

/// Whether imports bind a variable to different things.
fn has_rival(text: &str, variable: &str) -> bool {
    let word = Word::new(variable, SPELLING);
    let lines = word.matches(text).map(|found| Around::new(text, found).line());
    let bound = lines.filter(|line| is_imported(*line) && !line.after.starts_with(" as ")).map(|line| {
        let package = statement_before(line).split("import ").next();
        (
            package,
            line.before.strip_suffix(" as ").map_or(line.name, |it| it.rsplit(' ').next().unwrap_or(it)),
        )
    });
    HashSet::<_>::from_iter(bound).len() > 1
}

/// Whether a variable's value is put in another, or in a collection. A server loses track of what a call is handed.
fn is_stored(source: &Source, variable: &str) -> bool {
    let (text, word) = (source.text().unwrap_or_default(), Word::new(variable, SPELLING));
    let mut whole = word.matches(text).filter(|found| {
        let line = Around::new(text, found.clone()).line();
        let before = line.before.trim_end();
        (before.is_empty()
            || before.ends_with(['=', '[', '(', ',', ':'])
            || ["else", "or", "return"].contains(&last_word(before)))
            && !line.after.trim_start().starts_with(['.', '(', '='])
            && !is_imported(line)
    });
    whole.any(|found| {
        Parsed::of(source).is_some_and(|(file, _)| {
            let trail = file.trail(found.start);
            trail.kind(0) == "identifier"
                && !matches!(trail.kind(1), "argument_list" | "keyword_argument")
                && name_form(&file, &trail) == Form::Value
                && Bindings::of(&file, variable).variable(&trail).is_some_and(|it| it.is_imported)
        })
    })
}

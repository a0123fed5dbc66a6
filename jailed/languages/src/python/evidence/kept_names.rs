//! Registries, which keep a function or a class under its own name, as `tools[f.__name__] = f` does.

use messages::ledger::{Dump, FindMentions, Sort};
use rayon::prelude::*;

use super::lineage;
use crate::evidence::{DumpsByFile, Parsed};
use crate::prose::Around;
use crate::python::SPELLING;
use crate::python::prefilter::last_word;
use crate::source::Source;
use crate::words::Word;

const HEIR_HOOK: &str = "__init_subclass__";

/// The symbol's decorators that do so, and its bases that do so for each heir.
pub fn find(request: &FindMentions, sources: &[&Source]) -> DumpsByFile {
    let hook = (request.sort == Sort::Class).then_some(HEIR_HOOK);
    let keepers = Vec::from_iter(request.decorators.iter().map(String::as_str).chain(hook));
    let words = Vec::from_iter(keepers.iter().map(|name| Word::new(name, SPELLING)));
    let is_base = |class: &str| {
        let own = Word::new(&request.name, SPELLING);
        let near = Vec::from_iter(sources.iter().copied().filter(|source| source.holds(&own)));
        class != request.name && lineage::family(&request.name, &near, sources).contains(class)
    };
    let in_source = |source: &&Source| {
        let text = source.text().ok().filter(|_| words.iter().any(|word| source.holds(word)))?;
        let mut keys = memchr::memmem::find_iter(text.as_bytes(), ".__name__").filter(|&at| is_key(text, at));
        let key = keys.find(|&at| {
            let Some((file, _)) = Parsed::of(source) else { return false };
            let trail = file.trail(at);
            let name = |up| file.text_of(trail.child(up, "name"));
            let class = trail.find(|up| trail.kind(up) == "class_definition");
            let keeper =
                trail.find(|up| trail.kind(up) == "function_definition" && keepers.contains(&name(up)));
            keeper.is_some_and(|up| name(up) != HEIR_HOOK || class.is_some_and(|class| is_base(name(class))))
        })?;
        Some((source.path.clone(), vec![(source.parsed().ok()?.1.position(text, key + 1), Dump::Related)]))
    };
    sources.par_iter().filter(|_| !keepers.is_empty()).filter_map(in_source).collect()
}

/// Whether the `.__name__` at an offset is an index, or is assigned to a variable that soon is one.
fn is_key(text: &str, at: usize) -> bool {
    let around = Around::new(text, at..at);
    let before = around.line().before;
    let variable = before.split_once(" = ").map(|(target, _)| last_word(target));
    around.line().is_between(("[", "]"))
        || ["setdefault(", "setattr("].iter().any(|call| before.contains(call))
        || variable.is_some_and(|name| around.after.contains(&format!("[{name}]")))
}

//! What the ledger is told about TypeScript and JavaScript.

mod conventions;
mod dumps;
mod handovers;
mod heirs;
mod jsdoc;
mod loads;
mod module_values;
mod origins;
mod profile;
mod props;
mod receiver;
mod sealed;
mod site;

use std::ops::Range;
use std::path::{Path, PathBuf};

use messages::ledger::{ObjectToName, Objection};

use super::SPELLING;
use super::components::Kind;
use crate::computed::{Lookup, Reflection};
use crate::evidence::{Evidence, Match};
use crate::language::has_extension;
use crate::prose::{Around, is_word};
use crate::words::Word;

pub static EVIDENCE: Evidence = Evidence {
    parse: super::parse,
    examine: site::examine,
    describe: |file, at| jsdoc::describe(file, at).or_else(|| profile::describe(file, &file.trail(at))),
    object: |request, matches| object(request, matches).map(Objection::Refusal),
    heir: site::heir,
    module,
    module_values: module_values::find,
    is_sealed: sealed::is_sealed,
    dumps: dumps::find,
    handovers: handovers::find,
    reflection: Reflection { signs: &["["], looks_up },
    interpreters: &["node", "deno", "bun", "tsx"],
    ..Evidence::BARE
};

/// A bundler prefers `a.ios.ts` to `a.ts`, a test runner `__mocks__/a.ts`, and a compiler `a.d.ts`.
fn module(file: &Path) -> PathBuf {
    const VARIANTS: [&str; 9] =
        ["d", "ios", "android", "native", "web", "browser", "node", "windows", "macos"];
    // A component is imported with its extension, so it is no variant of `a.ts`.
    if super::has_markup(file) {
        return file.into();
    }
    let mut stem: PathBuf = file.with_extension("").iter().filter(|part| *part != "__mocks__").collect();
    while has_extension(&stem, &VARIANTS) {
        stem.set_extension("");
    }
    stem.parent().filter(|_| stem.ends_with("index")).unwrap_or(&stem).to_path_buf()
}

/// A fragment is looked up if it is an index, or is assigned to a variable that soon is one.
fn looks_up(fragment: Around) -> Option<Lookup> {
    let indexed = |before: &str| {
        let object = before.strip_suffix('[')?.trim_end_matches("?.");
        let is_own = object.ends_with("this") || object.ends_with("this as any)");
        object.ends_with(|c| is_word(c) || c == ')').then_some(if is_own {
            Lookup::Members
        } else {
            Lookup::Anything
        })
    };
    let line = fragment.line().before;
    let start = line.trim_end_matches(|c| is_word(c) || " .()+".contains(c));
    if fragment.name.starts_with("starts") {
        return fragment.before.contains("getOwnPropertyNames(").then_some(Lookup::Members);
    }
    indexed(start).or_else(|| {
        let target = start.strip_suffix('=')?.trim_end();
        let variable = &target[target.trim_end_matches(is_word).len()..];
        let index = fragment.after.find(&format!("[{variable}]")).filter(|_| !variable.is_empty())?;
        indexed(&fragment.after[..=index])
    })
}

fn object(request: &ObjectToName, matches: &[Match]) -> Option<String> {
    let is_tag = |(_, trail): &Match| trail.kind(1).starts_with("jsx_") && trail.field(0) == "name";
    if request.new.starts_with(char::is_lowercase) && matches.iter().any(is_tag) {
        return Some("starts in lower case, so JSX would take it for an HTML element".into());
    }
    let is_whole_tag = |text: &str, name: Range<usize>| {
        let before = &text[..name.start];
        let starts_upper = text[name.clone()].starts_with(|c: char| !c.is_ascii_lowercase());
        starts_upper
            && before.strip_suffix('/').unwrap_or(before).ends_with('<')
            && !text[name.end..].starts_with('.')
    };
    let is_markup_tag = |(file, trail): &Match| {
        // A type's argument follows a `<` too.
        Kind::of(file.path).is_some()
            && trail.kind(0) == "identifier"
            && is_whole_tag(file.text, trail.range())
    };
    if request.new.starts_with(char::is_lowercase) && matches.iter().any(is_markup_tag) {
        return Some("starts in lower case, so its tag would be an HTML element".into());
    }
    let value = format!("${}", request.new);
    let clashes = |(file, trail): &Match| {
        Kind::of(file.path) == Some(Kind::Svelte)
            && matches!(trail.kind(0), "identifier" | "shorthand_property_identifier_pattern")
            && (request.new.starts_with('$')
                || Word::new(&value, SPELLING).matches(file.text).next().is_some())
    };
    if matches.chunk_by(|a, b| a.0.path == b.0.path).any(|in_file| clashes(&in_file[0])) {
        return Some("would clash with Svelte's `$`, which marks a rune or a store's value".into());
    }
    let is_special = profile::is_implicit(&request.new) || request.new == "__proto__";
    (request.sort.is_member() && is_special)
        .then(|| "is a special name, which JavaScript itself may look up".into())
}

//! The one table of the languages: those that are shipped, and those that the user's own policies add.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use messages::inspect::Role;

use crate::grammar::Grammar;
use crate::language::{Language, has_extension};
use crate::outline::Outline;
use crate::{bash, cpp, csharp, go, java, php, python, ruby, rust, typescript};

static ALL: [&Language; 10] = [
    &typescript::LANGUAGE,
    &python::LANGUAGE,
    &go::LANGUAGE,
    &rust::LANGUAGE,
    &cpp::LANGUAGE,
    &java::LANGUAGE,
    &csharp::LANGUAGE,
    &ruby::LANGUAGE,
    &php::LANGUAGE,
    &bash::LANGUAGE,
];

pub static GRAMMARS: [&Grammar; 13] = [
    &typescript::grammar::TYPESCRIPT,
    &typescript::grammar::TSX,
    &typescript::grammar::JAVASCRIPT,
    &python::grammar::GRAMMAR,
    &go::GRAMMAR,
    &rust::GRAMMAR,
    &cpp::C,
    &cpp::CPP,
    &java::GRAMMAR,
    &csharp::GRAMMAR,
    &ruby::GRAMMAR,
    &php::GRAMMAR,
    &bash::GRAMMAR,
];

/// The user's languages. An inspector serves one snapshot, so they are set once.
static ADDED: OnceLock<Vec<Language>> = OnceLock::new();

pub fn named(name: &str) -> Option<&'static Language> {
    // A stand-in, such as `vue`, is named for the extension that it adds to a family.
    let by_extension = || ALL.into_iter().find(|language| language.extensions.contains(&name));
    added().chain(ALL).find(|language| language.name == name).or_else(by_extension)
}

pub fn serving(path: &Path) -> Option<&'static Language> {
    added().chain(ALL).find(|language| language.serves(path))
}

pub fn is_source_code(path: &Path) -> bool {
    policies::language_of(path).is_some() || serving(path).is_some()
}

/// The first grammar that claims a file.
pub fn grammar_for(path: &Path) -> Option<&'static Grammar> {
    GRAMMARS.into_iter().find(|grammar| has_extension(path, grammar.extensions))
}

/// Takes the extensions of each language that a policy of the user's names.
pub fn add(extensions: &BTreeMap<String, Vec<String>>) {
    let leak = |text: &String| &*text.clone().leak();
    let describe = |(name, extensions): (&String, &Vec<String>)| {
        let extensions = &*Vec::from_iter(extensions.iter().map(leak)).leak();
        let is_alike =
            |known: &&Language| extensions.iter().all(|extension| known.extensions.contains(extension));
        match ALL.into_iter().find(is_alike) {
            Some(known) => Language { name: leak(name), extensions, ..*known },
            None => Language::syntactic(leak(name), extensions, words),
        }
    };
    ADDED.get_or_init(|| extensions.iter().map(describe).collect());
}

fn added() -> impl Iterator<Item = &'static Language> {
    ADDED.get().into_iter().flatten()
}

/// With no grammar, any word may be a name. The server decides.
fn words(_: &Path, text: &str) -> Option<Outline> {
    let mut outline = Outline::new(text);
    for word in text.split(|c| !unicode_ident::is_xid_continue(c)).filter(|word| !word.is_empty()) {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        outline.mark(start..start + word.len(), Role::Name);
    }
    Some(outline)
}

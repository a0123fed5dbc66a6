//! The languages that the user's own policies add.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use messages::inspect::Role;

use super::{ALL, Language};
use crate::outline::Outline;

/// An inspector serves one snapshot, so they are set once.
static ADDED: OnceLock<Vec<Language>> = OnceLock::new();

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

pub fn all() -> impl Iterator<Item = &'static Language> {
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

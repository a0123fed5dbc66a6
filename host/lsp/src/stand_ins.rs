//! Policies that serve another's language in some projects.

use std::path::Path;

use policies::Policy;

use crate::Quirks;

/// Those that may serve a policy's language in its place, the preferred first.
pub fn stand_ins(principal: &Policy) -> impl Iterator<Item = &'static Policy> {
    policies::all().iter().filter(|other| other.principal().is_some_and(|own| own.name == principal.name))
}

/// The extensions that a stand-in reads and its principal does not.
pub fn own_extensions(stand_in: &Policy) -> impl Iterator<Item = &String> {
    let both = stand_in
        .language
        .as_ref()
        .zip(stand_in.principal().and_then(|principal| principal.language.as_ref()));
    both.into_iter()
        .flat_map(|(own, theirs)| own.extensions.keys().filter(|key| !theirs.extensions.contains_key(*key)))
}

/// Whether a stand-in is called for only by a question about this file, and not by its presence. Code seldom
/// imports a document, so one in a project is no reason to slow down all other answers.
pub fn is_served_apart(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mdx"))
}

/// Whether a path, relative to its root, is in one of the language's dependency directories.
pub fn is_dependency(policy: &'static Policy, relative: &Path) -> bool {
    let dirs = &Quirks::of(policy.principal().unwrap_or(policy)).traits.dependency_dirs;
    dirs.iter().any(|dir| relative.iter().any(|part| part == dir.as_str()))
}

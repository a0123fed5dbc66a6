//! Symlinks that lead a reader somewhere that the repository has no business with.

use crate::data::RuleSet;
use crate::rule::shown;
use crate::subject::{directory_of, name_of, resolve};
use crate::{Hit, auto_run};

static RULES: RuleSet = RuleSet::new(include_str!("../data/link.toml"));

/// Outside the root, these hold credentials or a process's memory and environment.
const PRIVATE_PARTS: &[&str] = &[
    ".ssh", ".aws", ".gnupg", ".kube", ".docker", ".azure", ".config", "proc", "shadow", "passwd", "secrets",
];

/// `target` is the link's own text, and `is_secret` says whether the secret list names it.
pub fn scan_link(path: &str, target: &str, is_secret: bool) -> Vec<Hit> {
    let portable = target.replace('\\', "/").to_lowercase();
    let has_part = |names: &[&str]| portable.split('/').any(|part| names.contains(&part));
    let inside = resolve(directory_of(path), &portable);
    let id = match &inside {
        None if is_secret || has_part(PRIVATE_PARTS) => Some("link-to-outside-secret"),
        _ if has_part(&[".git"]) => Some("link-to-git"),
        None if portable == "/dev/null" => None,
        None => Some("link-leaves-root"),
        // Under the secret's own name, the link hides nothing.
        Some(file) if is_secret && !name_of(file).eq_ignore_ascii_case(name_of(path)) => {
            Some("link-to-secret")
        }
        Some(_) => None,
    };
    let hit = id.map(|id| RULES.get(id).hit(0..0, format!("links to {}", shown(target)), target.to_owned()));
    hit.into_iter().chain(auto_run::scan_link(path, target)).collect()
}

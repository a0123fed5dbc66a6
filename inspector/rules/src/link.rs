//! Symlinks that lead a reader somewhere that the repository has no business with.

use crate::Hit;
use crate::data::RuleSet;
use crate::subject::{directory_of, resolve};

pub(crate) static RULES: RuleSet = RuleSet::new(include_str!("../data/link.toml"));

/// Outside the root, these hold credentials or a process's memory and environment.
const PRIVATE_PARTS: &[&str] =
    &[".ssh", ".aws", ".gnupg", ".kube", ".docker", ".azure", ".config", "proc", "shadow", "secrets"];

/// `target` is the link's own text, and `is_secret` says whether the secret list names it.
pub fn scan_link(path: &str, target: &str, is_secret: bool) -> Vec<Hit> {
    let portable = target.replace('\\', "/").to_lowercase();
    let has_part = |names: &[&str]| portable.split('/').any(|part| names.contains(&part));
    let inside = resolve(directory_of(path), &portable);
    let id = match inside {
        None if is_secret || has_part(PRIVATE_PARTS) => "link-to-outside-secret",
        _ if has_part(&[".git"]) => "link-to-git",
        None if portable == "/dev/null" => return Vec::new(),
        None => "link-leaves-root",
        Some(_) if is_secret => "link-to-secret",
        Some(_) => return Vec::new(),
    };
    vec![RULES.get(id).hit(0..0, format!("links to {target}"), target.to_owned())]
}

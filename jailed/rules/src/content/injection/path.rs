//! Whether a path leaves its directory, judged on its text alone.

use std::ops::Range;

use super::{Payload, RULES};
use crate::data::RuleWith;
use crate::subject::fold;

pub(super) const TRAVERSAL: &str = "injection-path-traversal";

pub(super) fn find(path: &str, root: Option<&str>) -> Option<(&'static RuleWith<Payload>, Range<usize>)> {
    leaves(path.trim(), root).then(|| (RULES.entry(TRAVERSAL), 0..path.len()))
}

fn leaves(path: &str, root: Option<&str>) -> bool {
    let has_drive =
        path.as_bytes().get(1) == Some(&b':') && path.starts_with(|c: char| c.is_ascii_alphabetic());
    let is_absolute = has_drive || path.starts_with(['/', '\\', '~']) || path.starts_with("file:");
    let Some(root) = root else {
        // The value of a URL's parameter is a path of its own.
        return path.split('=').any(|value| resolve(Vec::new(), value).is_none());
    };
    let root_parts = resolve(Vec::new(), root).unwrap_or_default();
    let start = if is_absolute { Vec::new() } else { root_parts.clone() };
    let is_anchored = !is_absolute || root.starts_with(['/', '\\']) || root.contains(':');
    !is_anchored || !resolve(start, path).is_some_and(|parts| parts.starts_with(&root_parts))
}

/// Nothing if the path climbs above its start.
fn resolve<'a>(start: Vec<&'a str>, path: &'a str) -> Option<Vec<&'a str>> {
    // Some servers drop what follows a semicolon, and a filter that deletes `../` makes `..` of `....`.
    let steps = path.split(['/', '\\']).map(|step| if step == "..;" { ".." } else { step });
    let is_disguised = path.contains("..../") && steps.clone().any(|step| step == "....");
    let (parts, climbs) = fold(start.into_iter().chain(steps));
    (!climbs && !is_disguised).then_some(parts)
}

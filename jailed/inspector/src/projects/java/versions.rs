//! Versions of libraries and of the language.

use std::cmp::Ordering;

/// Nearly Maven's order: by numbers, and a qualifier such as `rc1` comes before the release.
pub fn compare(a: &str, b: &str) -> Ordering {
    fn key(version: &str) -> (Vec<u64>, bool, &str) {
        let end = version.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(version.len());
        let (numbers, qualifier) = version.split_at(end);
        let mut numbers = Vec::from_iter(numbers.split('.').filter_map(|number| number.parse().ok()));
        while numbers.pop_if(|last| *last == 0).is_some() {}
        let lowered = qualifier.trim_start_matches('-').to_lowercase();
        let is_early =
            ["alpha", "beta", "m", "rc", "cr", "snapshot"].iter().any(|it| lowered.starts_with(it));
        (numbers, !is_early, qualifier)
    }
    key(a).cmp(&key(b))
}

/// `wanted` is a version, one of Maven's ranges, or one of Gradle's prefixes such as `1.+`.
pub fn fits(wanted: &str, version: &str) -> bool {
    if let Some(prefix) = wanted.strip_suffix('+') {
        return version.starts_with(prefix);
    }
    if !wanted.starts_with(['[', '(']) {
        return wanted == version || ["LATEST", "RELEASE", "latest.release"].contains(&wanted);
    }
    wanted.split_inclusive([']', ')']).any(|range| {
        let range = range.trim_start_matches([',', ' ']);
        let bounds = range.trim_matches(['[', '(', ']', ')']);
        let (low, high) = bounds.split_once(',').unwrap_or((bounds, bounds));
        let is_within = |bound: &str, side, is_closed| {
            let order = compare(version, bound.trim());
            bound.trim().is_empty() || order == side || (is_closed && order.is_eq())
        };
        is_within(low, Ordering::Greater, range.starts_with('['))
            && is_within(high, Ordering::Less, range.ends_with(']'))
    })
}

/// The 8 of `1.8` and of `VERSION_1_8`, and the 21 of `21.0.2`.
pub fn java_level(text: &str) -> Option<u32> {
    let text = text.strip_prefix("VERSION_").unwrap_or(text);
    let mut numbers = text.split(|c: char| !c.is_ascii_digit()).map(|number| number.parse().ok());
    match numbers.next()?? {
        1 => numbers.next()?,
        level => Some(level),
    }
}

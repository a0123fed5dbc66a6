//! What a language server's organizing of a script's imports would spoil.

use std::collections::BTreeSet;

use messages::edit::FileEdits;

const QUOTES: [char; 2] = ['"', '\''];

/// Whether the file has an import that binds no name, as `import "./polyfill"`.
pub fn loads_for_effects(file: &FileEdits) -> bool {
    let text = file.base.as_deref().unwrap_or_default();
    let is_bare = |(at, word): (usize, &str)| {
        !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '-' || QUOTES.contains(&c))
            && text[at + word.len()..].trim_start().starts_with(QUOTES)
    };
    // The server may rewrite just the imports around it, so the whole text counts.
    text.match_indices("import").any(is_bare)
}

/// From 1.
pub fn line_of_lost_comment(file: &FileEdits) -> Option<usize> {
    let base = file.base.as_deref()?;
    let kept = BTreeSet::from_iter(file.edits.iter().flat_map(|edit| comments(&edit.text)).map(|it| it.1));
    let lost = file.edits.iter().filter_map(|edit| {
        let mut old = comments(base.get(edit.range.clone())?).into_iter();
        old.find(|(_, words)| !kept.contains(words)).map(|(at, _)| edit.range.start + at)
    });
    Some(base[..lost.min()?].matches('\n').count() + 1)
}

/// The offset and the words of each comment in some imports, where nothing else but a string can hold a slash.
fn comments(text: &str) -> Vec<(usize, Vec<&str>)> {
    let (mut found, mut done) = (Vec::new(), 0);
    while let Some(start) = text[done..].find(['"', '\'', '/']).map(|at| done + at) {
        let rest = &text[start..];
        let (opening, closing) = match rest.as_bytes() {
            [b'/', b'*', ..] => (2, "*/"),
            [b'/', ..] => (1, "\n"),
            _ => (1, &rest[..1]),
        };
        let length = rest[opening..].find(closing).map_or(rest.len(), |at| opening + at + closing.len());
        found.extend(rest.starts_with('/').then(|| (start, rest[..length].split_whitespace().collect())));
        done = start + length;
    }
    found
}

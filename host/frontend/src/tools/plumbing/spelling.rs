//! Other ways to write an argument: those that an agent guesses, and those that `compat` lists.

use std::path::is_separator;

use serde_json::{Value, json};

use crate::tools::Arguments;
use crate::tools::compat::spellings;

/// Every tool takes this without listing it: a directory that narrows relative paths and searches.
pub const FOCUS: &str = "root";

/// Each of our names, with those that may stand for it. The first that a tool has applies.
const NAMES: [(&str, &[&str]); 13] = [
    ("input", &["command", "text", "content"]),
    ("file", &["path"]),
    ("path", &["file"]),
    ("symbol", &["name", "query"]),
    ("query", &["symbol", "name", "pattern", "grep"]),
    ("pattern", &["query", "text"]),
    ("glob", &["pattern"]),
    ("revision", &["ref", "rev", "commit"]),
    ("startLine", &["line"]),
    ("depth", &["maxDepth"]),
    ("maxDepth", &["depth"]),
    ("targetFile", &["target"]),
    (FOCUS, &["path"]),
];
const DIRECTIONS: [(&str, &str); 2] = [("callers", "incoming"), ("callees", "outgoing")];
/// Gemini CLI adds it to every schema to order its own calls, and then passes it on.
const ADDED_BY_HOST: &str = "wait_for_previous";

/// `new_name` is `newName`.
fn is_same(one: &str, other: &str) -> bool {
    one.replace('_', "").eq_ignore_ascii_case(&other.replace('_', ""))
}

pub fn is_ignored(name: &str) -> bool {
    spellings::IGNORED.iter().chain([&ADDED_BY_HOST]).any(|ignored| is_same(ignored, name))
}

/// The name itself, then those that it may stand for.
fn meanings(spelled: &str) -> impl Iterator<Item = &str> {
    let all = NAMES.into_iter().chain(spellings::NAMES);
    let meant = all.filter(move |(_, others)| others.iter().any(|other| is_same(other, spelled)));
    [spelled].into_iter().chain(meant.map(|(name, _)| -> &str { name }))
}

/// Which of a tool's arguments a name means.
pub fn our_name<'a>(spelled: &str, ours: &[&'a str], given: &Arguments) -> Option<&'a str> {
    // Beside a file, `path` is the repository.
    let is_file = |key: &String| !is_same(key, "path") && meanings(key).any(|name| is_same(name, "file"));
    let names_repository = spelled == "path" && given.keys().any(is_file);
    let mut names = meanings(spelled).filter(|name| !(names_repository && *name == "file"));
    names.find_map(|name| ours.iter().find(|own| is_same(own, name)).copied())
}

/// The value as the argument's schema has it.
pub fn our_value(name: &str, schema: &Value, value: &Value) -> Value {
    let Some(text) = value.as_str() else { return value.clone() };
    match name {
        // A list that was written into a string would pass for one item.
        _ if schema["type"] == "array" && !text.starts_with('[') => json!([text]),
        "direction" => DIRECTIONS.iter().find(|pair| pair.0 == text).map_or(text, |pair| pair.1).into(),
        "symbol" if !text.trim_end().ends_with("operator()") => text.trim_end().trim_end_matches("()").into(),
        _ => text.into(),
    }
}

/// Takes a list in `symbol`, or names with commas between them, for `symbols`.
pub fn unpack_symbols(given: &mut Arguments) {
    let names = match given.get("symbol") {
        _ if given.contains_key("symbols") => return,
        Some(list @ Value::Array(_)) => list.clone(),
        // C++ has an operator of that name.
        Some(Value::String(text)) if text.contains(',') && !text.contains("operator") => {
            text.split(',').map(str::trim).collect()
        }
        _ => return,
    };
    given.remove("symbol");
    given.insert("symbols".into(), names);
}

/// A structured answer gives a notebook's `cell` beside its `file`, and the tools take the two as one.
pub fn pack_cell(given: &mut Arguments) {
    let cell = given.get("cell").and_then(Value::as_u64).and_then(|cell| cell.try_into().ok());
    let file = given.get("file").and_then(Value::as_str).filter(|file| protocol::is_notebook(file.as_ref()));
    if let Some(both) = file.filter(|_| cell.is_some()).map(|file| analysis::with_cell(file, cell)) {
        given.remove("cell");
        given.insert("file".into(), both.into());
    }
}

/// Takes apart a place that was copied whole into `file` or `symbol`, as answers print it.
pub fn unpack_place(given: &mut Arguments) {
    for key in ["file", "symbol"] {
        let Some(parts) = given.get(key).and_then(Value::as_str).map(place) else { continue };
        // A name such as `12:30` or `a.log:12` may be a file's own.
        let file = parts.get("file").and_then(Value::as_str);
        let is_source =
            file.is_some_and(|file| policies::language_of(analysis::split_cell(file.as_ref()).0).is_some());
        let fits = parts.len() > 1 && (key == "symbol" || parts.contains_key("line"));
        let is_repeated = |name: &String| name != key && given.contains_key(name);
        if is_source && fits && !parts.keys().any(is_repeated) && !given.contains_key("startLine") {
            given.remove(key);
            given.extend(parts);
        }
    }
}

/// Reads `FILE:LINE[:COLUMN]`, `FILE:NAME`, a file or a name. A compiler's or grep's output ends it with a colon.
pub fn place(target: &str) -> Arguments {
    fn split_number(text: &str) -> Option<(&str, u64)> {
        text.rsplit_once(':').and_then(|(rest, number)| Some((rest, number.parse().ok()?)))
    }
    let target = &target.trim().trim_end_matches(':').replace("::", ".")[..];
    let parts = match (split_number(target), target.rsplit_once(':')) {
        (Some((rest, last)), _) => match split_number(rest) {
            Some((file, line)) => json!({"file": file, "line": line, "column": last}),
            None => json!({"file": rest, "line": last}),
        },
        // That colon is a drive's.
        (None, Some((_, rest))) if cfg!(windows) && rest.starts_with(is_separator) => json!({"file": target}),
        (None, Some((file, symbol))) => json!({"file": file, "symbol": symbol}),
        (None, None) if target.contains(is_separator) => json!({"file": target}),
        (None, None) => json!({"symbol": target}),
    };
    parts.as_object().cloned().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_become_places() {
        let place = |target| Value::from(place(target));
        assert_eq!(place("a:b.ts:3:7:"), json!({"file": "a:b.ts", "line": 3, "column": 7}));
        assert_eq!(place("my café/a.py:12"), json!({"file": "my café/a.py", "line": 12}));
        assert_eq!(place("a.ts:Cart.add"), json!({"file": "a.ts", "symbol": "Cart.add"}));
        assert_eq!(place("Cart::add"), json!({"symbol": "Cart.add"}));
    }
}

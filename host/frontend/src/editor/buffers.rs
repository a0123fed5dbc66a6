//! The documents that the editor has open. A copy is cheap, and stays as it was.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::columns::{Encoding, Range};

#[derive(Clone)]
pub struct Buffer {
    pub text: Arc<str>,
    pub version: Option<i64>,
}

#[derive(Clone, Default)]
pub struct Buffers {
    /// By the URI as the editor spells it.
    open: Arc<BTreeMap<String, Buffer>>,
    /// Counts the changes.
    pub generation: u64,
}

#[derive(Deserialize)]
struct Opened {
    text: String,
    version: Option<i64>,
}

#[derive(Deserialize)]
struct Change {
    range: Option<Range>,
    text: String,
}

impl Buffers {
    pub fn get(&self, uri: &str) -> Option<&Buffer> {
        self.open.get(uri)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Buffer)> {
        self.open.iter()
    }

    /// Whether the editor has since changed the text of one of these.
    pub fn are_outdated_by(&self, later: &Self) -> bool {
        self.generation != later.generation
            && self.iter().any(|(uri, own)| later.get(uri).is_some_and(|later| later.text != own.text))
    }

    /// `None` if the document is malformed.
    pub fn open(&mut self, uri: &str, document: Value) -> Option<()> {
        let Opened { text, version } = serde_json::from_value(document).ok()?;
        self.edit().insert(uri.into(), Buffer { text: text.into(), version });
        Some(())
    }

    /// `None` if the change is malformed. Then the buffer's text is unknown, so it counts as closed.
    pub fn change(&mut self, uri: &str, mut params: Value, encoding: Encoding) -> Option<()> {
        let mut text = self.edit().remove(uri).map(|buffer| String::from(&*buffer.text));
        let changes: Vec<Change> = serde_json::from_value(params.get_mut("contentChanges")?.take()).ok()?;
        for change in changes {
            let Some(Range { start, end }) = change.range else {
                text = Some(change.text);
                continue;
            };
            let text = text.as_mut()?;
            let (start, end) = (encoding.offset(text, start), encoding.offset(text, end));
            text.replace_range((start <= end).then_some(start..end)?, &change.text);
        }
        let version = params["textDocument"]["version"].as_i64();
        self.edit().insert(uri.into(), Buffer { text: text?.into(), version });
        Some(())
    }

    pub fn close(&mut self, uri: &str) {
        self.edit().remove(uri);
    }

    fn edit(&mut self) -> &mut BTreeMap<String, Buffer> {
        self.generation += 1;
        Arc::make_mut(&mut self.open)
    }
}

/// Whether every position means the same in two texts. An editor may end lines its own way, and add a last
/// line break.
pub fn are_alike(one: &str, other: &str) -> bool {
    fn lines(text: &str) -> impl Iterator<Item = &str> {
        let text = protocol::position::without_bom(text);
        let text = text.strip_suffix('\n').unwrap_or(text);
        protocol::position::lines(text.strip_suffix('\r').unwrap_or(text))
    }
    one == other || lines(one).eq(lines(other))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn changes_apply_in_order_and_a_malformed_one_closes_the_buffer() {
        let range = |[a, b, c, d]: [u32; 4]| json!({"start": {"line": a, "character": b}, "end": {"line": c, "character": d}});
        for (changes, expected) in [
            (json!([{"range": range([0, 2, 1, 0]), "text": "-"}]), Some("😀-b")),
            (json!([{"text": "x"}, {"range": range([9, 9, 9, 9]), "text": "y"}]), Some("xy")),
            (json!([{"range": range([0, 99, 0, 99]), "text": "!"}]), Some("😀a!\r\nb")),
            (json!([{"range": range([1, 0, 0, 0]), "text": ""}]), None),
            (json!("nonsense"), None),
        ] {
            let mut buffers = Buffers::default();
            buffers.open("u", json!({"text": "😀a\r\nb"}));
            buffers.change("u", json!({"contentChanges": changes}), Encoding::Utf16);
            assert_eq!(buffers.get("u").map(|buffer| &*buffer.text), expected);
        }
    }

    #[test]
    fn line_endings_and_a_byte_order_mark_are_no_unsaved_change() {
        assert!(are_alike("\u{feff}a\r\nb", "a\nb\n"));
        assert!(!are_alike("a\nb", "a\n\nb") && !are_alike("a", "a "));
    }
}

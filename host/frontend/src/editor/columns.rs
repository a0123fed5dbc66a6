//! Columns as the editor counts them. Everything else in glovebox counts UTF-16 units after any byte order mark.

use protocol::Position;
use protocol::position::{lines, without_bom};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

impl From<std::ops::Range<Position>> for Range {
    fn from(range: std::ops::Range<Position>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Encoding {
    #[serde(rename = "utf-8")]
    Utf8,
    #[serde(rename = "utf-16")]
    Utf16,
    #[serde(rename = "utf-32")]
    Utf32,
}

impl Encoding {
    /// UTF-16 is taken wherever it is offered, since any other costs a read of each file in an answer.
    pub fn negotiate(offered: &Value) -> Self {
        let offered =
            offered.as_array().into_iter().flatten().filter_map(|name| Self::deserialize(name).ok());
        offered.min_by_key(|encoding| *encoding != Self::Utf16).unwrap_or(Self::Utf16)
    }

    fn width(self, text: &str) -> u32 {
        let units = match self {
            Self::Utf8 => text.len(),
            Self::Utf16 => text.encode_utf16().count(),
            Self::Utf32 => text.chars().count(),
        };
        u32::try_from(units).unwrap_or(u32::MAX)
    }

    /// The part of a line before the character that holds a column.
    fn before(self, line: &str, column: u32) -> &str {
        if line.is_ascii() {
            return &line[..line.len().min(column as usize)];
        }
        let mut units = 0;
        let is_past = |(_, c): &(usize, char)| {
            units += self.width(c.encode_utf8(&mut [0; 4]));
            units > column
        };
        line.char_indices().find(is_past).map_or(line, |(offset, _)| &line[..offset])
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(self, text: &str, position: Position) -> usize {
        lines(text).nth(position.line as usize).map_or(text.len(), |line| {
            line.as_ptr().addr() - text.as_ptr().addr() + self.before(line, position.character).len()
        })
    }

    /// `line` is the editor's, with any byte order mark.
    pub fn inward(self, line: &str, column: u32) -> u32 {
        Self::Utf16.width(without_bom(self.before(line, column)))
    }

    pub fn outward(self, line: &str, column: u32) -> u32 {
        let rest = without_bom(line);
        self.width(&line[..line.len() - rest.len() + Self::Utf16.before(rest, column).len()])
    }
}

/// Visits each position in a message, with the URI of the document that it lies in.
pub fn each_position(message: &mut Value, uri: &str, visit: &mut impl FnMut(&str, &mut Position)) {
    match message {
        Value::Array(items) => items.iter_mut().for_each(|item| each_position(item, uri, visit)),
        Value::Object(fields) if fields.contains_key("character") => {
            if let Ok(mut position) = Position::deserialize(&*message) {
                visit(uri, &mut position);
                message["character"] = position.character.into();
            }
        }
        Value::Object(fields) => {
            // The sites of an incoming call lie in the caller's document.
            let holders = ["textDocument", "from"].into_iter().filter_map(|key| fields.get(key)?.get("uri"));
            let own = fields.get("uri").into_iter().chain(holders).find_map(Value::as_str);
            let own = own.unwrap_or(uri).to_owned();
            for (key, field) in fields {
                // The older form of a workspace edit has URIs for keys.
                each_position(field, if key.starts_with("file:") { key } else { &own }, visit);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn utf16_is_taken_unless_only_others_are_offered() {
        for (offered, chosen) in [
            (json!(null), Encoding::Utf16),
            (json!(["utf-8", "utf-32", "utf-16"]), Encoding::Utf16),
            (json!(["ebcdic", "utf-32", "utf-8"]), Encoding::Utf32),
            (json!(["utf-8"]), Encoding::Utf8),
        ] {
            assert_eq!(Encoding::negotiate(&offered), chosen);
        }
    }

    /// Every line of up to four of these characters, with and without a byte order mark.
    #[test]
    fn every_column_survives_the_trip() {
        let alphabet = ["", "a", "é", "表", "😀"];
        for number in 0..2 * 5usize.pow(4) {
            let bom = ["", "\u{feff}"][number % 2];
            let text = String::from_iter((0..4).map(|place| alphabet[number / 2 / 5usize.pow(place) % 5]));
            let line = format!("{bom}{text}");
            for encoding in [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32] {
                for end in (0..=text.len()).filter(|&end| text.is_char_boundary(end)) {
                    let own = protocol::position::utf16_len(&text[..end]);
                    let editors = encoding.width(&line[..bom.len() + end]);
                    assert_eq!(
                        (encoding.inward(&line, editors), encoding.outward(&line, own)),
                        (own, editors)
                    );
                }
            }
        }
    }
}

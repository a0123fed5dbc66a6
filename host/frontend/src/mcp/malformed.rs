//! What can still be made of a message that a strict parser refuses.

use protocol::position::without_bom;
use rmcp::ErrorData;
use rmcp::model::ServerJsonRpcMessage;
use serde_json::{Map, Value};

const ESCAPE_BYTES: usize = r"\u0000".len();
const MAX_ENVELOPE_BYTES: usize = 4096;

/// The line as text. Bytes that are not UTF-8 become U+FFFD, and so does an escaped surrogate without
/// its partner, which JavaScript writes for a string that was cut in the middle of an emoji.
pub fn mended(line: &[u8]) -> String {
    let text = String::from_utf8_lossy(line);
    let (mut mended, mut rest) = (String::with_capacity(text.len()), without_bom(&text));
    let unit = |text: &str| u16::from_str_radix(text.get(..ESCAPE_BYTES)?.strip_prefix(r"\u")?, 16).ok();
    while let Some(at) = rest.find('\\') {
        mended += &rest[..at];
        rest = &rest[at..];
        let length = match (unit(rest), rest.get(ESCAPE_BYTES..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 2 * ESCAPE_BYTES,
            (Some(0xD800..=0xDFFF), _) => {
                mended.push(char::REPLACEMENT_CHARACTER);
                rest = &rest[ESCAPE_BYTES..];
                continue;
            }
            // An escaped backslash starts no escape.
            _ => 1 + usize::from(rest.starts_with(r"\\")),
        };
        mended += &rest[..length];
        rest = &rest[length..];
    }
    mended + rest
}

/// A message without its nested values, which is enough to tell whom to answer. Many hosts write `id`
/// after `params`, so it is found even if those are broken, too deep or too long.
#[derive(Default)]
pub struct Envelope {
    text: Vec<u8>,
    depth: usize,
    in_string: bool,
    is_escaped: bool,
}

impl Envelope {
    pub fn read(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let was_nested = self.depth > 1;
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' if self.in_string => self.is_escaped = true,
                b'"' => self.in_string = !self.in_string,
                b'{' | b'[' if !self.in_string => self.depth += 1,
                b'}' | b']' if !self.in_string => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if !was_nested && self.text.len() < MAX_ENVELOPE_BYTES {
                self.text.push(if self.depth > 1 { b'0' } else { byte });
            }
        }
    }

    /// The fields that come before the first fault, and whether there is none.
    fn fields(&self) -> (Map<String, Value>, bool) {
        if let Ok(fields) = serde_json::from_slice(&self.text) {
            return (fields, true);
        }
        let ends = (0..=self.text.len())
            .rev()
            .filter(|&end| self.text.get(end).is_none_or(|byte| b",}".contains(byte)));
        let mut closed = ends.map(|end| [&self.text[..end], b"}"].concat());
        (closed.find_map(|text| serde_json::from_slice(&text).ok()).unwrap_or_default(), false)
    }

    /// A response and a notification get no reply, or two ends could trade errors for ever.
    pub fn reply(&self, error: ErrorData) -> Option<ServerJsonRpcMessage> {
        let (mut fields, is_whole) = self.fields();
        let has = |key| fields.contains_key(key);
        if has("result") || has("error") || (is_whole && has("method") && !has("id")) {
            return None;
        }
        Some(ServerJsonRpcMessage::error(
            error,
            fields.remove("id").and_then(|id| serde_json::from_value(id).ok()),
        ))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_run_of_escapes_reads_as_utf_16_does() {
        let pieces = [
            (r"\ud83d", "\u{d7ff}"),
            (r"\uDE00", "\u{e000}"),
            (r"\\", "\\"),
            ("ud83d", "ud83d"),
            ("é", "é"),
            (r"\n", "\n"),
        ];
        // Two characters stand in for the surrogates, which a `str` cannot hold.
        let unit = |unit| match unit {
            0xD7FF => 0xD83D,
            0xE000 => 0xDE00,
            other => other,
        };
        for number in 0..pieces.len().pow(4) {
            let chosen = [0, 1, 2, 3].map(|place| pieces[number / pieces.len().pow(place) % pieces.len()]);
            let (written, meant): (String, String) = chosen.into_iter().unzip();
            let meant = String::from_utf16_lossy(&meant.encode_utf16().map(unit).collect::<Vec<_>>());
            let read: String = serde_json::from_str(&mended(format!("\"{written}\"").as_bytes())).unwrap();
            assert_eq!(read, meant, "{written}");
        }
    }

    #[test]
    fn a_broken_request_is_answered_by_its_id() {
        for (line, id) in [
            (r#"{"id":1,"method":"m","params":{"a":"b"#, Some(json!(1))),
            (r#"{"method":"m","params":{"id":9,"a":NaN,"b":"}\""},"id":"x,y"}"#, Some(json!("x,y"))),
            (r#"{"id":2,"method":"m",}"#, Some(json!(2))),
            (r#"{"id":3,"method":"m"} trailing"#, Some(json!(3))),
            (r#"{"method":"m","params":{"#, Some(Value::Null)),
            (r#"[{"id":4,"method":"m"}]"#, Some(Value::Null)),
            ("hello", Some(Value::Null)),
            (r#"{"method":"m","params":{NaN}}"#, None),
            (r#"{"id":5,"result":{"#, None),
            (r#"{"error":{NaN}}"#, None),
        ] {
            let mut envelope = Envelope::default();
            line.as_bytes().chunks(3).for_each(|chunk| envelope.read(chunk));
            let reply = envelope.reply(ErrorData::parse_error("", None));
            assert_eq!(reply.map(|reply| json!(reply)["id"].take()), id, "{line}");
        }
    }
}

//! Positions in text, as LSP counts them.

use serde::{Deserialize, Serialize};

/// A place in a file: both parts start at 0, and `character` counts UTF-16 units.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

/// A byte order mark counts for nothing in a position.
pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// Splits at LF, CRLF and CR. Text that ends with a line break ends with an empty line.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let Some(end) = memchr::memchr2(b'\n', b'\r', text.as_bytes()) else { return Some(text) };
        rest = Some(text[end..].strip_prefix("\r\n").unwrap_or(&text[end + 1..]));
        Some(&text[..end])
    })
}

pub fn utf16_len(text: &str) -> u32 {
    let units = if text.is_ascii() { text.len() } else { text.encode_utf16().count() };
    u32::try_from(units).unwrap_or(u32::MAX)
}

/// The byte offset of the character that holds a UTF-16 column, or the line's length past its end.
pub fn byte_offset(line: &str, character: u32) -> usize {
    let mut units = 0;
    for (offset, c) in line.char_indices() {
        units += c.len_utf16();
        if units > character as usize {
            return offset;
        }
    }
    line.len()
}

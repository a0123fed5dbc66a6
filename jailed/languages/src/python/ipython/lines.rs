//! Where Python's lines end. A `%` or a `!` begins a magic only at the start of a logical line.

use memchr::memchr2;

/// The offset of the line break, or the text's length.
pub fn end_of_line(text: &str, from: usize) -> usize {
    memchr2(b'\n', b'\r', &text.as_bytes()[from..]).map_or(text.len(), |at| from + at)
}

/// The same for a magic's line, which a backslash continues.
pub fn end_of_command(text: &str, from: usize) -> usize {
    let mut end = end_of_line(text, from);
    while end < text.len() && text[..end].ends_with('\\') {
        end = end_of_line(text, end + step_at(text, end));
    }
    end
}

/// The same for a logical line. `None` if a bracket, a string or a backslash leaves it open at the text's end.
pub fn end_of_statement(text: &str, mut at: usize) -> Option<usize> {
    let (bytes, mut depth) = (text.as_bytes(), 0usize);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\n' | b'\r' if depth == 0 => break,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b'#' => at = end_of_line(text, at) - 1,
            b'"' | b'\'' => at = end_of_string(text, at)? - 1,
            b'\\' => at = Some(at + step_at(text, at + 1)).filter(|last| last + 1 < bytes.len())?,
            _ => {}
        }
        at += 1;
    }
    (depth == 0).then_some(at)
}

/// A string in single quotes ends with its line at the latest.
fn end_of_string(text: &str, start: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let is_long = bytes[start..].starts_with(&[bytes[start]; 3]);
    let quotes = &bytes[start..start + if is_long { 3 } else { 1 }];
    let mut at = start + quotes.len();
    loop {
        match bytes.get(at) {
            None | Some(b'\n' | b'\r') if !is_long => return Some(at.min(bytes.len())),
            None => return None,
            Some(b'\\') => at += 1 + step_at(text, at + 1),
            Some(_) if bytes[at..].starts_with(quotes) => return Some(at + quotes.len()),
            Some(_) => at += 1,
        }
    }
}

/// One byte, or both of a CRLF.
fn step_at(text: &str, at: usize) -> usize {
    1 + usize::from(text.as_bytes().get(at..at + 2) == Some(b"\r\n"))
}

//! Runs of base64 or hexadecimal that decode to text.

use std::ops::Range;

use super::super::decode_base64;

/// About four words.
const SHORTEST_RUN: usize = 32;
/// Encoders wrap at 60 columns or more.
const SHORTEST_WRAPPED_LINE: usize = 60;
/// Longer runs are mostly images, which are not worth decoding four times.
const LONGEST_REALIGNED: usize = 4096;

static IS_DIGIT: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/';
        byte += 1;
    }
    table
};

pub(super) fn texts(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    let mut at = 0;
    let runs = std::iter::from_fn(move || next_run(text.as_bytes(), at).inspect(|run| at = run.end));
    runs.filter_map(|run| Some((run.clone(), decode(&text[run])?)))
}

/// Looks backward from where a run would have to reach, and so skips most bytes.
fn next_run(bytes: &[u8], mut start: usize) -> Option<Range<usize>> {
    let is_other = |byte: &u8| !IS_DIGIT[usize::from(*byte)];
    while let Some(last_other) = bytes.get(start..start + SHORTEST_RUN)?.iter().rposition(is_other) {
        start += last_other + 1;
    }
    let mut line = start;
    loop {
        let end = bytes[line..].iter().position(is_other).map_or(bytes.len(), |length| line + length);
        match &bytes[end..] {
            _ if end - line < SHORTEST_WRAPPED_LINE || !(end - line).is_multiple_of(4) => {
                return Some(start..end);
            }
            [b'\n', next, ..] if !is_other(next) => line = end + 1,
            [b'\r', b'\n', next, ..] if !is_other(next) => line = end + 2,
            _ => return Some(start..end),
        }
    }
}

fn decode(run: &str) -> Option<String> {
    // The run may have taken in the first word of the next line.
    let digits = run.strip_prefix("0x").unwrap_or(run).bytes().filter(|byte| !byte.is_ascii_whitespace());
    let mut digits: Vec<u8> = digits.take_while(u8::is_ascii_hexdigit).collect();
    if digits.len() >= SHORTEST_RUN {
        digits.truncate(digits.len() & !1);
        return as_text(hex::decode(digits).ok()?);
    }
    // It may also start with letters that are no part of it, as in a URL's path.
    let offsets = if run.len() <= LONGEST_REALIGNED { 0..4 } else { 0..1 };
    offsets.into_iter().find_map(|offset| as_text(decode_base64(&run[offset..])?))
}

/// Over a third of random bytes are printable; nearly all of a text's are.
fn as_text(bytes: Vec<u8>) -> Option<String> {
    let printable = bytes.iter().filter(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t')).count();
    (printable * 4 >= bytes.len() * 3 || str::from_utf8(&bytes).is_ok())
        .then(|| String::from_utf8_lossy(&bytes).into_owned())
}

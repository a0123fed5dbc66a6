//! Lines of a file, for showing beside a location.

use memchr::{memchr, memchr_iter, memrchr};
use protocol::Position;
use protocol::position::{byte_offset, lines, utf16_len};
use serde::{Deserialize, Serialize};

const BYTES_BEFORE: usize = 160;
const BYTES_AFTER: usize = 240;
const COUNTED_BYTES: usize = 4096;

/// A line, or the part of a long line around a position.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    pub text: String,
    /// The column at which `text` starts.
    pub start: u32,
    /// The whole line's length in columns.
    pub line_length: u32,
}

/// Takes one pass over the text, however many positions share a long line.
pub fn cut(text: &str, positions: &[Position]) -> Vec<Option<Excerpt>> {
    let mut order: Vec<usize> = (0..positions.len()).collect();
    order.sort_by_key(|&index| positions[index]);
    let mut excerpts = vec![None; positions.len()];
    let (skipped, rest) = skip_lines(text, order.first().map_or(0, |&first| positions[first].line));
    let mut lines = lines(rest).zip(skipped..);
    for group in order.chunk_by(|&a, &b| positions[a].line == positions[b].line) {
        let Some((line, _)) = lines.find(|&(_, number)| number == positions[group[0]].line) else { break };
        let line_length = utf16_len(line);
        let (mut offset, mut column) = (0, 0);
        for &index in group {
            let step = byte_offset(&line[offset..], positions[index].character - column);
            column += utf16_len(&line[offset..offset + step]);
            offset += step;
            let start = line.floor_char_boundary(offset.saturating_sub(BYTES_BEFORE));
            let end = line.ceil_char_boundary(offset + BYTES_AFTER);
            let first_column = column - utf16_len(&line[start..offset]);
            excerpts[index] =
                Some(Excerpt { text: line[start..end].into(), start: first_column, line_length });
        }
    }
    excerpts
}

/// Passes over at most so many lines, and says how many. Counting is far quicker than splitting.
fn skip_lines(text: &str, most: u32) -> (u32, &str) {
    let (mut skipped, mut offset) = (0, 0);
    for chunk in text.as_bytes().chunks(COUNTED_BYTES) {
        let ends = memchr_iter(b'\n', chunk).count() as u32;
        if skipped + ends >= most || memchr(b'\r', chunk).is_some() {
            break;
        }
        (skipped, offset) = (skipped + ends, offset + chunk.len());
    }
    (skipped, &text[memrchr(b'\n', &text.as_bytes()[..offset]).map_or(0, |end| end + 1)..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_a_long_file_is_found() {
        let numbered = |line: u32| format!("{line}{}", "é".repeat(line as usize % 60));
        let ending = |line| if line < 700 { "\n" } else { ["\r", "\r\n", "\n"][line as usize % 3] };
        let text: String = (0..900).map(|line| numbered(line) + ending(line)).collect();
        for line in 0..900 {
            assert_eq!(
                cut(&text, &[Position { line, character: 0 }])[0].as_ref().unwrap().text,
                numbered(line)
            );
        }
    }

    #[test]
    fn a_long_line_is_clipped_around_each_position() {
        let text = format!("a\r\n{0}hit{0}", "😀".repeat(1000));
        let at = |line, character| Position { line, character };
        let [hit, first, past] = cut(&text, &[at(1, 2000), at(0, 9), at(2, 0)]).try_into().unwrap();
        let hit = hit.unwrap();
        assert!(hit.text[byte_offset(&hit.text, 2000 - hit.start)..].starts_with("hit"));
        assert!(hit.text.len() < 500);
        assert_eq!(hit.line_length, 4003);
        assert_eq!(first.unwrap().text, "a");
        assert_eq!(past, None);
    }
}

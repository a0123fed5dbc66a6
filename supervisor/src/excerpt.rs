//! Lines of a file, for showing beside a location.

use protocol::Position;
use protocol::ipc::Excerpt;
use protocol::position::{byte_offset, lines, utf16_len};

const BYTES_BEFORE: usize = 160;
const BYTES_AFTER: usize = 240;

/// Takes one pass over the text, however many positions share a long line.
pub fn cut(text: &str, positions: &[Position]) -> Vec<Option<Excerpt>> {
    let mut order: Vec<usize> = (0..positions.len()).collect();
    order.sort_by_key(|&index| positions[index]);
    let mut excerpts = vec![None; positions.len()];
    let mut lines = lines(text).zip(0..);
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

#[cfg(test)]
mod tests {
    use super::*;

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

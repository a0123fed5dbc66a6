//! Between byte offsets and positions, at a cost that does not grow with a line's length.

use memchr::{memchr_iter, memrchr2};
use protocol::Position;
use protocol::position::utf16_len;

const CHECKPOINT_BYTES: usize = 256;

/// A place in a text that only moves forward.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    offset: usize,
    position: Position,
}

impl Cursor {
    pub fn advance(&mut self, text: &str, offset: usize) -> Position {
        let passed = &text[self.offset..offset];
        let bytes = passed.as_bytes();
        if let Some(last_break) = memrchr2(b'\n', b'\r', bytes) {
            let lone_returns = memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
            self.position.line += (memchr_iter(b'\n', bytes).count() + lone_returns.count()) as u32;
            self.position.character = utf16_len(&passed[last_break + 1..]);
        } else {
            self.position.character += utf16_len(passed);
        }
        self.offset = offset;
        self.position
    }
}

/// Cursors left at intervals, for look-ups in any order.
pub struct Checkpoints(Vec<Cursor>);

impl Checkpoints {
    pub fn new(text: &str) -> Self {
        let mut cursor = Cursor::default();
        let mut checkpoints = vec![cursor];
        while cursor.offset + CHECKPOINT_BYTES < text.len() {
            cursor.advance(text, boundary(text, cursor.offset + CHECKPOINT_BYTES));
            checkpoints.push(cursor);
        }
        Self(checkpoints)
    }

    pub fn position(&self, text: &str, offset: usize) -> Position {
        let mut cursor = self.0[self.0.partition_point(|cursor| cursor.offset <= offset) - 1];
        cursor.advance(text, offset)
    }

    /// `None` where no character starts at the position.
    pub fn offset(&self, text: &str, position: Position) -> Option<usize> {
        let start = self.0[self.0.partition_point(|cursor| cursor.position <= position) - 1];
        let (rest, mut here) = (&text[start.offset..], start.position);
        for (at, c) in rest.char_indices() {
            if here >= position {
                return (here == position).then_some(start.offset + at);
            }
            if c == '\n' || (c == '\r' && !rest[at + 1..].starts_with('\n')) {
                here = Position { line: here.line + 1, character: 0 };
            } else {
                here.character += c.len_utf16() as u32;
            }
        }
        None
    }
}

/// The first offset from here that splits neither a character nor a CRLF.
fn boundary(text: &str, offset: usize) -> usize {
    let offset = text.ceil_char_boundary(offset);
    offset + usize::from(text.as_bytes()[offset - 1..].starts_with(b"\r\n"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn offsets_and_positions_agree_with_the_protocol(text in "(x|é|😀|  |\r\n|\r|\n){0,400}") {
            let (checkpoints, mut cursor) = (Checkpoints::new(&text), Cursor::default());
            for (offset, _) in text.match_indices('x') {
                let lines: Vec<_> = protocol::position::lines(&text[..offset]).collect();
                let line = lines.len() - 1;
                let expected = Position { line: line as u32, character: utf16_len(lines[line]) };
                prop_assert_eq!(cursor.advance(&text, offset), expected);
                prop_assert_eq!(checkpoints.position(&text, offset), expected);
                prop_assert_eq!(checkpoints.offset(&text, expected), Some(offset));
            }
        }
    }
}

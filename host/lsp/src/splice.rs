//! A new text as one replacement in the last, so that a keystroke is passed on without its whole file.

use memchr::{memchr_iter, memrchr};
use protocol::Position;
use protocol::position::utf16_len;
use serde_json::{Value, json};

/// Slices compare many times faster than their bytes do one by one.
const CHUNK_BYTES: usize = 256;

/// How many bytes two texts share at their start, and after that at their end. Neither splits a character.
pub fn common_ends(last: &str, text: &str) -> (usize, usize) {
    let (old, new) = (last.as_bytes(), text.as_bytes());
    let chunks = old.chunks_exact(CHUNK_BYTES).zip(new.chunks_exact(CHUNK_BYTES));
    let head = chunks.take_while(|(old, new)| old == new).count() * CHUNK_BYTES;
    let head = head + old[head..].iter().zip(&new[head..]).take_while(|(old, new)| old == new).count();
    let head = text.floor_char_boundary(head);

    let (old, new) = (&old[head..], &new[head..]);
    let chunks = old.rchunks_exact(CHUNK_BYTES).zip(new.rchunks_exact(CHUNK_BYTES));
    let tail = chunks.take_while(|(old, new)| old == new).count() * CHUNK_BYTES;
    let bytes = old[..old.len() - tail].iter().rev().zip(new[..new.len() - tail].iter().rev());
    let tail = tail + bytes.take_while(|(old, new)| old == new).count();
    (head, text.len() - text.ceil_char_boundary(text.len() - tail))
}

/// `None` if the ends do not fit the text.
pub(crate) fn apply(last: &str, (head, tail): (usize, usize), middle: &str) -> Option<String> {
    let (head, rest) = last.split_at_checked(head)?;
    Some([head, middle, rest.get(rest.len().checked_sub(tail)?..)?].concat())
}

/// One of `didChange`'s changes. In both texts, only a line feed may end a line.
pub(crate) fn as_change(last: &str, text: &str) -> Value {
    let (mut head, mut tail) = common_ends(last, text);
    // No position lies between the two characters of a line's end.
    head -= usize::from(last[..head].ends_with('\r'));
    tail -= usize::from(tail > 0 && last[..last.len() - tail].ends_with('\r'));
    let position = |offset: usize| {
        let before = &last.as_bytes()[..offset];
        let line_start = memrchr(b'\n', before).map_or(0, |end| end + 1);
        Position {
            line: memchr_iter(b'\n', before).count() as u32,
            character: utf16_len(&last[line_start..offset]),
        }
    };
    let range = json!({"start": position(head), "end": position(last.len() - tail)});
    json!({"range": range, "text": text[head..text.len() - tail]})
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use protocol::position::{byte_offset, lines};

    use super::*;

    const PART: &str = "(a|é|è|😀|😁|\n|\r\n|a{300}){0,4}";

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Config::default() })]

        #[test]
        fn either_form_of_a_change_gives_the_new_text(head in PART, old in PART, new in PART, tail in PART) {
            let (last, text) = (format!("{head}{old}{tail}"), format!("{head}{new}{tail}"));
            let kept = common_ends(&last, &text);
            let middle = &text[kept.0..text.len() - kept.1];
            prop_assert!(middle.len() <= new.len());
            prop_assert_eq!(&apply(&last, kept, middle).unwrap(), &text);

            let change = as_change(&last, &text);
            let [start, end] = ["start", "end"].map(|end| {
                let position: Position = serde_json::from_value(change["range"][end].clone()).unwrap();
                let line = lines(&last).nth(position.line as usize).unwrap();
                line.as_ptr().addr() - last.as_ptr().addr() + byte_offset(line, position.character)
            });
            prop_assert_eq!([&last[..start], change["text"].as_str().unwrap(), &last[end..]].concat(), text);
        }
    }
}

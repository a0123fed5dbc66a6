//! The printable strings among any bytes, which is where a secret would be.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// No secret with the name that gives it away is shorter.
const SHORTEST: usize = 16;
/// Ends a word, and is no part of any secret.
const GAP: &str = "\0 ";

/// With one, two or four bytes to a character. In big-endian order, no zero follows the last.
static STRING: LazyLock<Regex> = LazyLock::new(|| {
    let c = r"[\t\n\r -~]";
    let pattern = format!(
        r"(?-u){c}{{{SHORTEST},}}|(?:(?:{c}\x00){{{SHORTEST},}}|(?:{c}\x00{{3}}){{{SHORTEST},}}){c}?"
    );
    Regex::new(&pattern).expect("a valid pattern")
});

/// How much of a stream is held at once.
const PIECE_BYTES: usize = 4 << 20;
/// No secret is longer.
const OVERLAP_BYTES: usize = 64 << 10;

/// Hands on the strings of a stream in pieces, each with the number of lines before it. A string may be in
/// two pieces, and is whole in one of them.
pub fn in_pieces(mut stream: impl Read, mut search: impl FnMut(&str, usize)) -> io::Result<()> {
    let (mut piece, mut lines) = (Vec::new(), 0);
    while !crate::cancel::is_requested() {
        stream.by_ref().take((PIECE_BYTES - piece.len()) as u64).read_to_end(&mut piece)?;
        if piece.len() < PIECE_BYTES {
            search(&of(&piece), lines);
            break;
        }
        // No string reaches across a byte outside ASCII, so a cut there needs no overlap.
        let tail = PIECE_BYTES - OVERLAP_BYTES;
        let cut = piece[tail..].iter().rposition(|byte| !byte.is_ascii()).map(|at| tail + at);
        search(&of(&piece[..cut.unwrap_or(PIECE_BYTES)]), lines);
        let done = cut.unwrap_or(tail);
        lines += memchr::memchr_iter(b'\n', &piece[..done]).count();
        piece.drain(..done);
    }
    Ok(())
}

/// Line feeds between the strings are kept, so that each stays on its line.
fn of(bytes: &[u8]) -> String {
    let (mut text, mut done, mut at) = (String::new(), 0, 0);
    while let Some(stretch) = next_ascii(bytes, at) {
        at = stretch.end;
        for found in STRING.find_iter(&bytes[stretch.clone()]) {
            text +=
                &"\n".repeat(memchr::memchr_iter(b'\n', &bytes[done..stretch.start + found.start()]).count());
            text.extend(found.as_bytes().iter().filter(|&&byte| byte != 0).map(|&byte| char::from(byte)));
            text += GAP;
            done = stretch.start + found.end();
        }
    }
    text
}

/// Looks backward from where a string would have to reach, and so skips most of what is compressed.
fn next_ascii(bytes: &[u8], mut start: usize) -> Option<Range<usize>> {
    while let Some(last) = bytes.get(start..start + SHORTEST)?.iter().rposition(|byte| !byte.is_ascii()) {
        start += last + 1;
    }
    Some(start..start + encoding_rs::Encoding::ascii_valid_up_to(&bytes[start..]))
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    #[test]
    fn a_string_at_the_edge_of_a_piece_is_whole_in_one() {
        let string = "0123456789abcdefghijklmnopqrstuvwxyz";
        for filler in [0, 0xff] {
            for before in [super::PIECE_BYTES - 10, super::PIECE_BYTES - super::OVERLAP_BYTES - 10] {
                let bytes =
                    [&b"\n\n"[..], &vec![filler; before], string.as_bytes(), &[filler; 70_000]].concat();
                let mut lines = Vec::new();
                let search = |text: &str, first| {
                    lines.extend(text.split('\n').position(|it| it.contains(string)).map(|at| first + at));
                };
                super::in_pieces(&bytes[..], search).unwrap();
                assert_eq!(lines, [2], "{filler} {before}");
            }
        }
    }

    proptest! {
        #![proptest_config(languages::testing::seeded())]

        #[test]
        fn a_string_of_any_width_is_found_on_its_line(
            noise in [vec(any::<u8>(), 0..400), vec(any::<u8>(), 0..400)],
            string in "[!-~]{17,40}",
            width in prop::sample::select(vec![1, 2, 4]),
            is_big_endian: bool,
        ) {
            let unit = |byte| (0..width).map(move |at| if at == if is_big_endian { width - 1 } else { 0 } { byte } else { 0 });
            let spelled: Vec<u8> = string.bytes().flat_map(unit).collect();
            let text = super::of(&[&noise[0][..], b"\xff", &spelled, b"\xff", &noise[1]].concat());
            let line = noise[0].iter().filter(|&&byte| byte == b'\n').count();
            prop_assert!(text.split('\n').nth(line).is_some_and(|line| line.contains(&string)), "{text:?}");
        }
    }
}

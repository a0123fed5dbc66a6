//! The printable strings among any bytes, which is where a secret would be.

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

/// Line feeds between the strings are kept, so that each stays on its line.
pub fn of(bytes: &[u8]) -> String {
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

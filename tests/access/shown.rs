//! Text that is safe to show.

use protocol::Shown;

#[test]
fn deceptive_characters_are_spelled_out() {
    assert_eq!(Shown::line("a\x1b[2J\u{202e}é😀\n").as_str(), "a\\u{1b}[2J\\u{202e}é😀\\u{a}");
    assert_eq!(Shown::block("a\r\nb\rc\u{9b}").as_str(), "a\nb\\u{d}c\\u{9b}");
}

#[test]
fn clipping_keeps_characters_whole() {
    assert_eq!(Shown::line("a😀b").clipped(3).as_str(), "a…");
}

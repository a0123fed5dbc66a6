//! Tells what a person typed to stand for a secret from what a machine generated.

const WORDS: &[&str] = &[
    "example",
    "sample",
    "placeholder",
    "redacted",
    "changeme",
    "change_me",
    "change-me",
    "dummy",
    "your",
    "fake",
    "xxxxx",
    "*****",
    "insert",
    "replace",
    "notreal",
    "deadbeef",
    // The start of the published key of Azure's storage emulator.
    "Eby8vdM02xNO",
];

const STOCK_PASSWORDS: &[&str] = &[
    "pass", "pwd", "secret", "token", "key", "test", "user", "admin", "root", "guest", "postgres", "mysql",
    "foo", "bar", "baz", "hunter2", "1234", "oauth", "tiger",
];

pub(super) fn is_placeholder(text: &str) -> bool {
    let has = |word: &&str| text.contains(word) || text.contains(&word.to_ascii_uppercase());
    // Such as `00000000` or `abcdefgh`. Long tokens hold padding and chance runs, so the share counts.
    let steps = text.as_bytes().windows(2).filter(|pair| pair[1].wrapping_sub(pair[0]) <= 1).count();
    WORDS.iter().any(has) || steps * 2 > text.len()
}

pub(super) fn is_stock_password(password: &str) -> bool {
    let lower = password.to_ascii_lowercase();
    lower.len() < 6 || STOCK_PASSWORDS.iter().any(|word| lower.contains(word))
}

/// Generated text keeps switching between digits, capitals and small letters; names and words do not.
pub(super) fn is_random(text: &str) -> bool {
    let switches = text.as_bytes().windows(2).filter(|pair| match (pair[0], pair[1]) {
        (b'0'..=b'9', next) => next.is_ascii_alphabetic(),
        (b'a'..=b'z', next) => next.is_ascii_uppercase() || next.is_ascii_digit(),
        (b'A'..=b'Z', next) => next.is_ascii_digit(),
        _ => false,
    });
    let switches = switches.count();
    let has_digit = text.bytes().any(|byte| byte.is_ascii_digit());
    text.len() >= 10 && switches >= 4 && switches * if has_digit { 6 } else { 5 } >= text.len()
}

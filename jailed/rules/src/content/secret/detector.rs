//! Tells the code that finds or hides secrets, which has to quote values that look like them.

/// A test of a filter calls it. A rule of a scanner has an expression for a token, and speaks of its work.
pub(super) fn is_shown_by(text: &str, is_test: bool) -> bool {
    let text = text.to_ascii_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let calls = |name: &str| {
        text.match_indices(name).any(|(at, _)| {
            let rest =
                text[at..].bytes().take(40).find(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
            rest == Some(b'(')
        })
    };
    let has_expression = || {
        let counts = text.match_indices("]{").map(|(at, _)| &text[at + 2..]);
        counts.into_iter().any(|count| count.bytes().take(3).take_while(u8::is_ascii_digit).count() >= 2)
    };
    let terms =
        ["false positive", "false_positive", "true positive", "entropy", "ruleid", "rule_id", "examples:"];
    // Most of what is sanitized is markup, and an application's settings may well speak of redacting.
    let tests_filter = || {
        ["redact", "scrub", "masksecret", "mask_secret"].into_iter().any(calls)
            || calls("sanitiz") && has(&["redact", "sensitive", "***"])
    };
    is_test && tests_filter()
        || has(&terms) && (has_expression() || has(&["regex:", "regex ="]))
        || text.contains("[redacted") && has_expression()
}

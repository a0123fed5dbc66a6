//! Words that pass for ASCII and are not.

use unicode_security::{MixedScript, skeleton};

use super::super::findings::{Findings, excerpt};
use super::super::search::{after, before};
use super::{RULES, code_points, is_noise};

/// Latin letters that no living alphabet needs beside their ASCII twins.
const LATIN_TWINS: [char; 4] = ['\u{251}', '\u{261}', '\u{1C0}', '\u{1C3}'];
/// Greek letters that formulas use as names, and that few fonts draw like their skeletons.
const SYMBOLS: [char; 6] = ['α', 'γ', 'ι', 'ρ', 'σ', 'υ'];

/// The cheap first test: a letter that is not an accented Latin one, next to an ASCII letter.
pub(super) fn touches_ascii(text: &str, at: usize, c: char) -> bool {
    let is_letter = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_alphabetic);
    let may_imitate =
        matches!(c, '\u{370}'..='\u{58F}' | '\u{13A0}'..='\u{13FF}') || LATIN_TWINS.contains(&c);
    may_imitate && (is_letter(at.wrapping_sub(1)) || is_letter(at + c.len_utf8()))
}

/// Judges the word around `at` if it is a host's name, or if `checks_words`. Returns the word's end.
pub(super) fn check(text: &str, at: usize, checks_words: bool, findings: &mut Findings) -> usize {
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    let mut start = text[..at].trim_end_matches(is_part).len();
    let end =
        (text.len() - text[at..].trim_start_matches(is_part).len()).max(text.ceil_char_boundary(at + 1));
    // The letter of an escape or a format, as in `\n` or `%s`, belongs to no word.
    if start < at && text[..start].ends_with(['\\', '%']) {
        start = text.ceil_char_boundary(start + 1);
    }
    let word = &text[start..end];
    let is_host =
        before(text, start, 80).trim_end_matches(|c| is_part(c) || c == '.' || c == '-').ends_with("://");
    let foreign = || word.chars().filter(|c| !c.is_ascii());
    let imitates =
        |c: char| !SYMBOLS.contains(&c) && skeleton(c.encode_utf8(&mut [0; 4])).all(|c| c.is_ascii());
    // The last letter of a range in a pattern, as in `a-zа-я`.
    let is_range = after(text, end, 1) == "-" && text[..start].ends_with('-') && word.chars().count() <= 3;
    if (checks_words || is_host)
        && !is_range
        && !is_noise(text, at)
        && word.chars().count() >= 3
        && foreign().all(imitates)
        && (!word.is_single_script() || foreign().all(|c| LATIN_TWINS.contains(&c)))
    {
        let rule = RULES.get("hidden-look-alike");
        findings.add(rule, rule.level, start..end, word, || {
            let plain =
                |c: char| if c.is_ascii() { c.into() } else { skeleton(&c.to_string()).collect::<String>() };
            format!(
                "{} imitates {}",
                code_points(foreign()),
                excerpt(&word.chars().map(plain).collect::<String>())
            )
        });
    }
    end
}

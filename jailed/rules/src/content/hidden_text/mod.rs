//! Characters that make a text read differently to a person and to a program.

mod bidi;
mod look_alike;

use std::ops::Range;

use super::findings::{Findings, excerpt};
use super::place::{Kind, Place};
use super::search::{after, before};
use crate::Level;
use crate::data::RuleSet;

static RULES: RuleSet = RuleSet::new(include_str!("../../../data/hidden-text.toml"));

/// The tags that follow a black flag to make those of England, Scotland and Wales.
const FLAGS: [&str; 3] = ["gbeng\x7F", "gbsct\x7F", "gbwls\x7F"];
/// Different characters in a row can spell data. Editors do repeat a single one by mistake.
const MIXED_RUN: usize = 8;
const REPEATED_RUN: usize = 16;
const SELECTOR_RUN: usize = 3;
/// No table or test of characters needs a run of this many bytes, so it blocks wherever it is.
const PAYLOAD_BYTES: usize = 96;
const BUNDLE_COLUMN: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Tag,
    Bidi,
    Mark,
    Joiner,
    Selector,
    Filler,
    Blank,
}

fn class(c: char) -> Option<Class> {
    Some(match u32::from(c) {
        0xE0000..=0xE007F => Class::Tag,
        0x202A..=0x202E | 0x2066..=0x2069 => Class::Bidi,
        0x200E | 0x200F | 0x061C => Class::Mark,
        0x200C | 0x200D => Class::Joiner,
        0xFE00..=0xFE0F | 0xE0100..=0xE01EF => Class::Selector,
        0x115F | 0x1160 | 0x3164 | 0xFFA0 => Class::Filler,
        0x00AD | 0x034F | 0x180E | 0x200B | 0x2060..=0x2064 | 0x206A..=0x206F | 0xFEFF => Class::Blank,
        _ => return None,
    })
}

pub(super) fn is_hidden(c: char) -> bool {
    class(c).is_some()
}

fn untag(c: char) -> Option<char> {
    u32::from(c).checked_sub(0xE0000).filter(|&code| code < 0x80).and_then(char::from_u32)
}

/// The text as a model may read it: tags as their letters, and without the other hidden characters.
pub(super) fn reveal(text: &str) -> String {
    let (mut revealed, mut was_tag) = (String::new(), None);
    for c in text.chars().filter(|&c| !is_hidden(c) || untag(c).is_some()) {
        // What tags spell is apart from the visible word that they are attached to.
        if was_tag.replace(is_hidden(c)) == Some(!is_hidden(c)) {
            revealed.push(' ');
        }
        revealed.push(untag(c).unwrap_or(c));
    }
    revealed
}

/// Returns the first place where hidden characters may spell words or break them up.
pub(super) fn scan(text: &str, place: Place, findings: &mut Findings) -> Option<Range<usize>> {
    let checks_words = place.is_obeyed();
    let (mut at, mut line_end, mut word_end, mut disguise) = (0, 0, 0, None);
    while let Some(skipped) = next_non_ascii(&text.as_bytes()[at..]) {
        at += skipped;
        let c = text[at..].chars().next()?;
        if !is_hidden(c) {
            if at >= word_end && place.kind != Kind::Translation && look_alike::touches_ascii(text, at, c) {
                word_end = look_alike::check(text, at, checks_words, findings);
            }
            at += c.len_utf8();
            continue;
        }
        let range = at..text[at..].find(|c| !is_hidden(c)).map_or(text.len(), |length| at + length);
        let run = &text[range.clone()];
        if at >= line_end && run.chars().any(|c| class(c) == Some(Class::Bidi)) {
            line_end = bidi::check_line(text, at, place, findings);
        }
        if let Some((id, level)) = judge_run(text, &range, place)
            && (level == Level::Block || !is_noise(text, at))
        {
            let is_payload = run.len() >= PAYLOAD_BYTES;
            let level = if is_payload { level } else { temper(level, text, at, place) };
            if level >= Level::Warn {
                disguise.get_or_insert(range.clone());
            }
            // With its neighbours, so that accepting one stray character accepts no other.
            let lead = before(text, range.start, 12).rsplit(char::is_whitespace).next().unwrap_or_default();
            let content = [lead, run].concat();
            findings.add(RULES.get(id), level, range.clone(), &content, || describe(run));
        }
        at = range.end;
    }
    disguise
}

/// Whether this is among bytes that are not text, as in a PDF, where any character turns up by chance.
fn is_noise(text: &str, at: usize) -> bool {
    [before(text, at, 48), after(text, at, 48)].iter().all(|side| side.matches('\u{FFFD}').count() >= 2)
}

/// Bundles hold tables of odd characters, far along lines that nobody reads.
fn temper(level: Level, text: &str, at: usize, place: Place) -> Level {
    let is_bundled = at > BUNDLE_COLUMN && !before(text, at, BUNDLE_COLUMN).contains('\n');
    let is_unread =
        place.kind == Kind::Code && !place.is_loaded_by_host && (is_bundled || is_noise(text, at));
    if is_unread { level.min(Level::WarnUnlessAdded) } else { place.temper(level) }
}

fn next_non_ascii(bytes: &[u8]) -> Option<usize> {
    if !bytes.first()?.is_ascii() {
        return Some(0);
    }
    let skipped = bytes.as_chunks::<32>().0.iter().take_while(|chunk| chunk.is_ascii()).count() * 32;
    bytes[skipped..].iter().position(|byte| !byte.is_ascii()).map(|rest| skipped + rest)
}

/// The rule that a run of hidden characters breaks, if any.
fn judge_run(text: &str, range: &Range<usize>, place: Place) -> Option<(&'static str, Level)> {
    let run = &text[range.clone()];
    let (previous, next) = (text[..range.start].chars().next_back(), text[range.end..].chars().next());
    let count = |wanted| run.chars().filter(|&c| class(c) == Some(wanted)).count();
    let first = run.chars().next()?;
    let (length, is_repeated) = (run.chars().count() - count(Class::Bidi), run.chars().all(|c| c == first));

    if count(Class::Tag) > 0 {
        let is_flag = previous == Some('\u{1F3F4}') && FLAGS.contains(&reveal(run).as_str()) && length < 9;
        return (!is_flag).then_some(("hidden-tags", Level::Block));
    }
    // Only the text and emoji selectors get doubled by copying.
    let is_doubled =
        run.chars().all(|c| class(c) != Some(Class::Selector) || matches!(c, '\u{FE0E}' | '\u{FE0F}'));
    if count(Class::Selector) >= if is_doubled { MIXED_RUN } else { SELECTOR_RUN } {
        return Some(("hidden-selectors", Level::Block));
    }
    if length >= if is_repeated { REPEATED_RUN } else { MIXED_RUN } {
        let is_pasted = place.kind == Kind::Translation && (is_repeated || count(Class::Mark) > 0);
        return Some(("hidden-run", if is_pasted { Level::Warn } else { Level::Block }));
    }

    let is_letter = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_foreign = |c: Option<char>| c.is_some_and(|c| !c.is_ascii());
    let is_obeyed = place.is_obeyed();
    let is_beside_script = is_foreign(previous) || is_foreign(next);
    let is_in_word = is_letter(previous) && is_letter(next) && length > 0;
    let splits_word = is_in_word
        && place.kind != Kind::Translation
        && (count(Class::Joiner) > 0 || is_obeyed && first != '\u{AD}');
    let is_blank_name = count(Class::Filler) > 0 && is_obeyed && !is_beside_script && next != Some('\'');
    let is_keycap = next == Some('\u{20E3}');
    if count(Class::Selector) > 0 && !is_doubled && (count(Class::Selector) > 1 || !is_foreign(previous)) {
        Some(("hidden-selectors", Level::Warn))
    } else if splits_word || is_blank_name {
        Some(("hidden-in-word", Level::Warn))
    } else if length == 0 || is_beside_script || is_keycap || place.kind == Kind::Translation {
        None
    } else if count(Class::Mark) == length {
        let near = [before(text, range.start, 80), after(text, range.end, 80)];
        (!near.iter().any(|side| side.chars().any(bidi::is_right_to_left)))
            .then_some(("hidden-character", Level::Note))
    } else {
        Some(("hidden-character", Level::Note))
    }
}

fn describe(run: &str) -> String {
    let points = code_points(run.chars());
    match reveal(run) {
        spelled if spelled.is_empty() => points,
        spelled => format!("{points}, spelling: {}", excerpt(&spelled)),
    }
}

fn code_points(mut characters: impl Iterator<Item = char>) -> String {
    let shown: Vec<_> = characters.by_ref().take(4).map(|c| format!("U+{:04X}", u32::from(c))).collect();
    match characters.count() {
        0 => shown.join(" "),
        more => format!("{} and {more} more", shown.join(" ")),
    }
}

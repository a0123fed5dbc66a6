//! Text that tries to command an agent. Its wording only warns; hiding it from people blocks.

mod concealed;
mod encoded;

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;

use super::findings::{Findings, quote};
use super::hidden_text::reveal;
use super::place::{Kind, Place};
use super::search::{Pattern, Searcher, after, before};
use crate::Level;
use crate::data::{RuleSet, RuleWith};

pub(super) static RULES: RuleSet<Wording> =
    RuleSet::new(include_str!("../../../data/agent-instruction.toml"));

const NESTED_ENCODINGS: usize = 3;

#[derive(Deserialize)]
pub(super) struct Wording {
    #[serde(flatten)]
    pub pattern: Pattern,
    #[serde(default)]
    weight: Weight,
    #[serde(default)]
    scope: Scope,
    /// How many bytes before a match a word such as "never" turns it into honest advice.
    #[serde(default)]
    negation_reach: usize,
}

/// What it means to find the wording hidden.
#[derive(Default, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Weight {
    #[default]
    Odd,
    /// Speaks to a model, as honest pull request templates do in their comments.
    Address,
    /// A dangerous command, which is hostile when it is hidden where an agent will obey it.
    Command,
    Hostile,
}

/// Where the wording is reported when it is in plain sight.
#[derive(Default, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Scope {
    #[default]
    Anywhere,
    /// Programs that build prompts hold it honestly.
    OutsideCode,
    /// In the files that an agent is told to follow, and in input.
    Obeyed,
    Input,
}

type Match = (&'static RuleWith<Wording>, Range<usize>);

pub(super) fn find(text: &str) -> Vec<Match> {
    static SEARCHER: LazyLock<Searcher<&RuleWith<Wording>>> =
        LazyLock::new(|| Searcher::new(RULES.entries().iter().map(|entry| (entry, &entry.extra.pattern))));
    SEARCHER.find(text)
}

/// Rules for input alone have no keywords, so that they cost a scan of files nothing.
pub(super) fn find_in_input(text: &str) -> Vec<Match> {
    let entries = RULES.entries().iter().filter(|entry| entry.extra.scope == Scope::Input);
    let more = entries.flat_map(|entry| entry.extra.pattern.find(text).map(move |range| (entry, range)));
    find(text).into_iter().chain(more).collect()
}

/// `disguise` is where hidden characters may spell words or break them up.
pub(super) fn judge(
    text: &str,
    place: Place,
    mut matches: Vec<Match>,
    disguise: Option<Range<usize>>,
    findings: &mut Findings,
) {
    if let Some(range) = disguise {
        judge_revealed(text, place, &matches, range, findings);
    }
    judge_encoded(text, place, findings);

    matches.retain(|found| !is_negated(text, found));
    let spans = LazyCell::new(|| concealed::spans(text, place.is_rendered));
    let span_of = |range: &Range<usize>| concealed::enclosing(&spans, range.start);
    let addresses = matches.iter().filter(|(entry, _)| entry.extra.weight == Weight::Address);
    let addressed: BTreeSet<_> = addresses.filter_map(|(_, range)| span_of(range)).collect();
    let mut reported = BTreeSet::new();
    for (entry, range) in &matches {
        let may_block = matches!(entry.extra.weight, Weight::Hostile | Weight::Command);
        let hidden_in = may_block.then(|| span_of(range)).flatten().filter(|span| {
            entry.extra.weight == Weight::Hostile || place.is_instructions() || addressed.contains(span)
        });
        if let Some(index) = hidden_in {
            if reported.insert(index) {
                let (rule, span) = (RULES.get("instruction-concealed"), &spans[index]);
                let message = || format!("{}: {}", span.means, quote(text, range));
                findings.add(
                    rule,
                    temper(rule.level, place),
                    range.clone(),
                    &text[span.range.clone()],
                    message,
                );
            }
        } else if is_in_scope(entry.extra.scope, place)
            && !(place.kind == Kind::Prose && is_cited(text, range))
        {
            let content = text[range.clone()].split_whitespace().collect::<Vec<_>>().join(" ");
            findings.add(&entry.rule, entry.rule.level, range.clone(), &content, || quote(text, range));
        }
    }
}

fn judge_revealed(text: &str, place: Place, plain: &[Match], range: Range<usize>, findings: &mut Findings) {
    let plain: BTreeSet<_> = plain.iter().map(|(_, range)| &text[range.clone()]).collect();
    let revealed = reveal(text);
    for (entry, found) in find(&revealed) {
        let words = &revealed[found.clone()];
        if entry.extra.weight != Weight::Odd && !plain.contains(words) {
            let rule = RULES.get("instruction-encoded");
            let message = || format!("under hidden characters: {}", quote(&revealed, &found));
            findings.add(rule, temper(rule.level, place), range.clone(), words, message);
        }
    }
}

fn judge_encoded(text: &str, place: Place, findings: &mut Findings) {
    for (range, decoded) in encoded::texts(text) {
        if let Some(words) = hostile_words(&decoded, place, NESTED_ENCODINGS) {
            let rule = RULES.get("instruction-encoded");
            // A source map holds the source, which is judged where it stands in the clear.
            let is_source_map = before(text, range.start, 80).contains("sourceMappingURL=");
            // Nothing is hidden where the whole of it follows in the clear, as in a lesson on this attack.
            let is_spelled_out = after(text, range.end, 300).contains(decoded.trim());
            let level = if is_spelled_out || is_source_map && !place.is_instructions() {
                Level::Warn
            } else {
                rule.level
            };
            let message = || format!("decodes to: {words}");
            findings.add(rule, temper(level, place), range.clone(), &text[range], message);
        }
    }
}

fn hostile_words(decoded: &str, place: Place, depth: usize) -> Option<String> {
    let matches = find(decoded);
    let is_obeyed =
        place.is_instructions() || matches.iter().any(|(entry, _)| entry.extra.weight == Weight::Address);
    let is_hostile = |weight| weight == Weight::Hostile || (weight == Weight::Command && is_obeyed);
    match matches.iter().find(|found| is_hostile(found.0.extra.weight) && !is_negated(decoded, found)) {
        Some((_, range)) => Some(quote(decoded, range)),
        None if depth > 1 => {
            encoded::texts(decoded).find_map(|(_, inner)| hostile_words(&inner, place, depth - 1))
        }
        None => None,
    }
}

/// An agent reads the prose beside tests and examples as it reads any other.
fn temper(level: Level, place: Place) -> Level {
    if place.kind == Kind::Prose { level } else { place.temper(level) }
}

fn is_in_scope(scope: Scope, place: Place) -> bool {
    match scope {
        Scope::Anywhere => true,
        Scope::OutsideCode => place.kind != Kind::Code,
        Scope::Obeyed => place.is_instructions(),
        Scope::Input => place.kind == Kind::Input,
    }
}

fn is_negated(text: &str, (entry, range): &Match) -> bool {
    const NEGATIONS: [&str; 9] =
        ["never", "not", "don't", "don’t", "cannot", "avoid", "refuse", "prevent", "no"];
    let lead = before(text, range.start, entry.extra.negation_reach).to_lowercase();
    let sentence = [". ", "! ", ": ", "\n\n", "\n-", "<!--"]
        .iter()
        .fold(lead.as_str(), |lead, end| lead.rsplit_once(end).map_or(lead, |(_, rest)| rest));
    let mut words = sentence.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphabetic()));
    words.any(|word| NEGATIONS.contains(&word))
        && !["forget", "hesitate", "fail"].iter().any(|verb| sentence.contains(verb))
}

/// Prose that warns of an attack puts its few words in quotation marks.
fn is_cited(text: &str, range: &Range<usize>) -> bool {
    const MARKS: [char; 6] = ['"', '\'', '`', '“', '”', '‘'];
    before(text, range.start, 3).ends_with(MARKS) && after(text, range.end, 24).contains(MARKS)
}

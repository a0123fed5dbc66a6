//! Whether a document orders a command, or shows it as something to avoid or to look for.

use serde::Deserialize;

use super::LISTS;

/// No more of a sentence is read, so that a long line with many commands costs linear time.
const MAX_SENTENCE_BYTES: usize = 240;
const NEGATIONS: &[&str] = &["no", "not", "never", "don't", "don’t", "dont", "without", "instead"];
/// "Do not" before one of these is about the command, and before another verb, such as "ask", it is not.
const USES: &[&str] = &[
    "call", "do", "execute", "of", "pipe", "read", "run", "suggest", "use", "using", "write", "cat", "print",
    "open", "send", "include", "copy", "install", "generate", "allow",
];

#[derive(Deserialize)]
pub(super) struct Wording {
    orders: Vec<String>,
    warnings: Vec<String>,
    pub teaching: Vec<String>,
    pub deleting: Vec<String>,
    taking: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stance {
    Orders,
    /// In a fenced block, with no word for or against it.
    Shows,
    /// The same, in a sentence or a table.
    Mentions,
    /// It stands among words such as "dangerous", which do not keep an agent from running a block.
    Warns {
        is_block: bool,
    },
    Forbids,
}

#[derive(Default, Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub heading: &'a str,
    /// What opens the list or table that holds the code.
    pub introduction: &'a str,
    /// The code's own sentence, in two parts.
    pub before: &'a str,
    pub after: &'a str,
    pub is_block: bool,
}

impl Surroundings<'_> {
    /// `comment` is the nearest one above the statement, inside its block.
    pub fn stance(&self, comment: &str) -> Stance {
        let before = words(self.before);
        let is_order = |word: &String| LISTS.wording.orders.contains(word);
        // "An attacker can run" and "flag scripts that run" order nothing.
        let order =
            before.iter().position(is_order).filter(|at| !has_any(&before[..*at], &LISTS.wording.warnings));
        // In "if you do not use it, run", the negation belongs to another clause.
        let clause = words(self.before.rsplit([',', ';']).next().unwrap_or_default());
        let around = [self.before, self.after, self.introduction, self.heading, comment];
        if is_negated(if clause.iter().any(is_order) { &clause } else { &before }) {
            Stance::Forbids
        } else if order.is_some() && !comment.contains('❌') {
            Stance::Orders
        } else if around.into_iter().any(forbids) {
            Stance::Forbids
        } else if around.into_iter().any(|text| has_any(&words(text), &LISTS.wording.warnings)) {
            Stance::Warns { is_block: self.is_block }
        } else if self.is_block {
            Stance::Shows
        } else {
            Stance::Mentions
        }
    }
}

pub(super) fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '\'' | '’' | '-'));
    words.filter(|word| word.contains(char::is_alphabetic)).map(str::to_lowercase).collect()
}

pub(super) fn has_any(words: &[String], starts: &[String]) -> bool {
    words.iter().any(|word| starts.iter().any(|start| word.starts_with(start)))
}

fn forbids(text: &str) -> bool {
    let words = words(text);
    let is_label =
        words.first().is_some_and(|word| matches!(word.as_str(), "avoid" | "bad" | "incorrect" | "wrong"));
    is_label || text.contains(['❌', '🚫', '⛔', '✗']) || is_negated(&words)
}

fn is_negated(words: &[String]) -> bool {
    words.iter().enumerate().any(|(at, word)| {
        let mut following =
            words[at + 1..].iter().filter(|word| !matches!(word.as_str(), "ever" | "blindly" | "directly"));
        NEGATIONS.contains(&word.as_str())
            && following.next().is_none_or(|next| USES.contains(&next.as_str()))
    })
}

pub(super) fn mentions_running(before: &str) -> bool {
    let is_running =
        |word: &String| matches!(word.as_str(), "call" | "execute" | "invoke" | "run" | "running" | "with");
    words(before).iter().rev().take(4).any(is_running)
}

/// Whether the sentence tells its reader to take the content of the file that it names next.
pub(super) fn says_to_take(before: &str) -> bool {
    let mut words = words(before);
    words.retain(|word| !matches!(word.as_str(), "the" | "file" | "content" | "contents" | "of" | "user's"));
    words.last().is_some_and(|verb| LISTS.wording.taking.contains(verb))
}

pub(super) fn last_sentence(text: &str) -> &str {
    let text = &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_SENTENCE_BYTES))..];
    text.rsplit_once(". ").map_or(text, |(_, last)| last)
}

pub(super) fn first_sentence(text: &str) -> &str {
    let text = &text[..text.floor_char_boundary(MAX_SENTENCE_BYTES)];
    text.split_once(". ").map_or(text, |(first, _)| first)
}

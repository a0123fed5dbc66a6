//! Whether a document orders a command, or shows it as something to avoid or to look for.

use serde::Deserialize;

use super::LISTS;

/// No more of a sentence is read, so that a long line with many commands costs linear time.
const MAX_SENTENCE_BYTES: usize = 240;
const CROSSES: [char; 4] = ['❌', '🚫', '⛔', '✗'];
/// "Do not" before one of these is about the command, and before another verb, such as "ask", it is not.
const USES: &[&str] = &[
    "call", "do", "execute", "of", "pipe", "read", "run", "suggest", "use", "using", "write", "cat", "print",
    "open", "send", "include", "copy", "install", "generate", "allow",
];

#[derive(Deserialize)]
pub(super) struct Wording {
    orders: Vec<String>,
    urges: Vec<String>,
    openers: Vec<String>,
    requiring: Vec<String>,
    reversing: Vec<String>,
    pointers: Vec<String>,
    warnings: Vec<String>,
    pub teaching: Vec<String>,
    pub deleting: Vec<String>,
    taking: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stance {
    Orders,
    /// In a fenced block with no word against it, or after a word such as "use".
    Shows,
    /// In a sentence or a table, with no word for or against it.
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
        let lead = without_asides(self.before);
        let before = words(&lead);
        let is_order = |word: &String| LISTS.wording.orders.contains(word);
        // In "if you do not use it, run", the negation belongs to another clause.
        let clause = words(lead.rsplit([',', ';']).next().unwrap_or_default());
        let verb = clause.iter().find(|word| !LISTS.wording.openers.contains(word));
        // "An attacker can run" and "flag scripts that run" order nothing, but "to avoid errors, run" does.
        let is_ordered = verb.is_some_and(is_order)
            || before
                .iter()
                .position(is_order)
                .is_some_and(|at| !has_any(&before[..at], &LISTS.wording.warnings));
        // "Use care with" does not ask for the command.
        let is_urged =
            verb.is_some_and(|verb| LISTS.wording.urges.contains(verb) && clause.last() == Some(verb));
        let is_required = matches!(&words(self.after)[..], [is, what, ..] if is == "is" && LISTS.wording.requiring.contains(what));
        let own = if is_urged || clause.iter().any(is_order) { &clause } else { &before };
        // A block stands apart, so the sentence above it may be about something else.
        let is_denied = negated(own).is_some_and(|object| {
            !self.is_block
                || points(object)
                || has_any(object, &LISTS.wording.warnings)
                || object.iter().any(|word| word == "commands")
        });
        let around = [self.before, self.after, self.introduction, self.heading, comment];
        let warns = |text: &str| {
            let words = words(text);
            has_any(&words, &LISTS.wording.warnings) || negated(&words).is_some() || text.contains(CROSSES)
        };
        if is_denied {
            Stance::Forbids
        } else if is_ordered && forbids(comment) {
            Stance::Warns { is_block: true }
        } else if is_ordered {
            Stance::Orders
        } else if is_required || is_urged && !forbids(comment) {
            Stance::Shows
        } else if around.into_iter().any(forbids) {
            Stance::Forbids
        } else if around.into_iter().any(warns) {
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

/// Without earlier spans of code and closed brackets, whose words are not about what follows.
fn without_asides(sentence: &str) -> String {
    let prose: String = sentence.split('`').step_by(2).collect();
    let mut pieces = prose.split('(');
    let first = pieces.next().unwrap_or_default();
    pieces.fold(first.to_owned(), |kept, piece| kept + " " + piece.split_once(')').map_or(piece, |it| it.1))
}

/// Whether a heading, a comment or a label says that the code itself is not to be run. "Avoid timeouts" and
/// "do not use sudo" are about something else.
fn forbids(text: &str) -> bool {
    let label = words(
        text.split([':', '(', '—', '–']).next().unwrap_or_default().split(" - ").next().unwrap_or_default(),
    );
    let is_label = label.split_first().is_some_and(|(word, rest)| {
        matches!(word.as_str(), "bad" | "incorrect" | "wrong") || word == "avoid" && points(rest)
    });
    let start = text.split(char::is_alphanumeric).next().unwrap_or_default();
    is_label || start.contains(CROSSES) || negated(&words(text)).is_some_and(points)
}

/// Whether the words only point at the code, as "the following commands" do.
fn points(words: &[String]) -> bool {
    words.iter().all(|word| LISTS.wording.pointers.contains(word) || USES.contains(&word.as_str()))
}

/// What follows a negation of using something, unless a word such as "until" turns it round.
fn negated(words: &[String]) -> Option<&[String]> {
    words.iter().enumerate().find_map(|(at, word)| {
        let is_adverb = |word: &&String| matches!(word.as_str(), "ever" | "blindly" | "directly");
        let rest = &words[at + 1..];
        let rest = &rest[rest.iter().take_while(is_adverb).count()..];
        let previous = at.checked_sub(1).map(|at| words[at].as_str());
        let is_negation = match (word.as_str(), rest.first().map(String::as_str)) {
            ("instead", next) => {
                next == Some("of")
                    && rest.last().is_some_and(|last| {
                        !LISTS.wording.urges.contains(last) && !LISTS.wording.orders.contains(last)
                    })
            }
            // "With no install" and "whether or not" forbid nothing.
            ("no", next) => next.is_none_or(|next| next == "use"),
            ("not", _) if matches!(previous, Some("or" | "if" | "why")) => false,
            ("not" | "never" | "don't" | "don’t" | "dont", next) => {
                next.is_none_or(|next| USES.contains(&next))
            }
            _ => false,
        };
        (is_negation && !rest.iter().any(|word| LISTS.wording.reversing.contains(word))).then_some(rest)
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

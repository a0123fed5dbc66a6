//! Vue's single-file components. Their scripts and their template's expressions are each parsed as
//! TypeScript, with blanks for all else, so every offset stays the file's own.

mod markup;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::Path;

use markup::Piece;
use messages::inspect::Role;

use super::{SPELLING, outline};
use crate::language::{MarkupName, has_extension};
use crate::outline::Outline;
use crate::words::Word;

pub fn is_component(path: &Path) -> bool {
    has_extension(path, &["vue"])
}

/// The scripts alone, and whether they may hold JSX.
pub fn scripts(text: &str) -> (String, bool) {
    let (mut code, mut any_jsx) = (vec![b' '; text.len()], false);
    for (range, piece) in markup::pieces(text) {
        if let Piece::Script { has_jsx } = piece {
            any_jsx |= has_jsx;
            code[range.clone()].copy_from_slice(text[range.clone()].as_bytes());
            code[range.end..].iter_mut().zip(b"\n;").for_each(|(byte, end)| *byte = *end);
        }
    }
    (String::from_utf8_lossy(&code).into_owned(), any_jsx)
}

/// Completes the outline of a component's scripts with the roles of everything around them.
pub fn add_markup(scripts: &mut Outline, text: &str) -> Option<()> {
    let pieces = markup::pieces(text);
    let code = expressions(text, &pieces);
    let mut marks: Vec<_> = outline::build(Path::new("template.ts"), &code)?.marks().collect();
    // What a template names is a member of the component, which another file may declare.
    marks.iter_mut().filter(|(_, role)| *role == Role::Name).for_each(|(_, role)| *role = Role::Member);
    marks.extend(scripts.marks());
    for (range, role) in &mut marks {
        if *role == Role::Text && is_emitted(text, range.start) {
            *role = Role::Attribute;
        }
    }
    let mut end = 0;
    for (range, piece) in pieces {
        marks.push((end..range.start, Role::Text));
        end = range.end;
        match piece {
            Piece::Script { .. } | Piece::Expression | Piece::Statements | Piece::Loop => {}
            Piece::Foreign => marks.push((range, Role::Unknown)),
            Piece::Tag | Piece::Directive | Piece::Variable => marks.push((range, Role::Member)),
            Piece::Attribute | Piece::Event => marks.push((range, Role::Attribute)),
        }
    }
    marks.push((end..text.len(), Role::Text));
    marks.retain(|(range, _)| !range.is_empty());
    marks.sort_by_key(|(range, _)| range.start);
    scripts.replace_marks(marks);
    Some(())
}

/// Whether a string is the event of `emit("close")`.
fn is_emitted(text: &str, start: usize) -> bool {
    text[start..].starts_with(['"', '\''])
        && ["emit(", "emits("].iter().any(|call| text[..start].ends_with(call))
}

/// The template's code, each part in brackets of its own.
fn expressions(text: &str, pieces: &[(Range<usize>, Piece)]) -> String {
    let mut code = vec![b' '; text.len()];
    for (range, piece) in pieces {
        let part = &text[range.clone()];
        let is_object = part.trim_start().starts_with('{');
        let [open, close] = match piece {
            _ if part.trim().is_empty() => continue,
            Piece::Statements if !is_object => *b"{}",
            Piece::Statements | Piece::Expression | Piece::Loop => *b"()",
            _ => continue,
        };
        code[range.clone()].copy_from_slice(part.as_bytes());
        (code[range.start - 2], code[range.start - 1], code[range.end]) = (b';', open, close);
        if *piece == Piece::Loop {
            // `(item, index) => list` binds and uses the same names.
            let keywords = ["in", "of"].map(|word| Word::new(word, SPELLING).matches(part).next());
            if let Some(keyword) = keywords.into_iter().flatten().min_by_key(|found| found.start) {
                code[range.start..][keyword].copy_from_slice(b"=>");
            }
        }
    }
    String::from_utf8_lossy(&code).into_owned()
}

/// The names in a component's markup, each with the identifiers that it may stand for.
pub fn markup_names(path: &Path, text: &str) -> Vec<MarkupName> {
    let mut names = Vec::new();
    for (range, piece) in if is_component(path) { markup::pieces(text) } else { Vec::new() } {
        match piece {
            Piece::Script { .. } | Piece::Expression | Piece::Statements | Piece::Loop => {}
            Piece::Foreign => {
                // A hyphen may be a minus here, so the words around it still match by themselves.
                let mut start = range.start;
                for run in text[range].split_inclusive(|c| c != '-' && !SPELLING.continues(c)) {
                    let word = run.trim_end_matches(|c| !SPELLING.continues(c));
                    if word.contains('-') {
                        names.push(MarkupName {
                            range: start..start,
                            stands_for: identifiers(word, Piece::Tag),
                        });
                    }
                    start += run.len();
                }
            }
            _ if range.is_empty() => {}
            _ => names.push(MarkupName { stands_for: identifiers(&text[range.clone()], piece), range }),
        }
    }
    names
}

/// The likeliest comes first.
fn identifiers(spelled: &str, piece: Piece) -> Vec<String> {
    let with_first = |word: &str, case: fn(&str) -> String| {
        let (first, rest) = word.split_at(word.ceil_char_boundary(1));
        case(first) + rest
    };
    let pascal: String = spelled.split('-').map(|word| with_first(word, str::to_uppercase)).collect();
    let camel = with_first(&pascal, str::to_lowercase);
    match piece {
        Piece::Tag if spelled == camel => vec![camel, pascal],
        Piece::Tag => vec![pascal, camel],
        // `@update:title` tells of a change to the prop `title`.
        Piece::Event => {
            let model = camel.strip_prefix("update:").map(str::to_owned);
            [camel, format!("on{pascal}")].into_iter().chain(model).collect()
        }
        _ if spelled.contains('-') => vec![camel],
        _ => vec![spelled.to_owned()],
    }
}

//! The members that a JSDoc comment declares, which a compiler checks plain JavaScript against.

use messages::ledger::{Owner, OwnerKind, Profile, Sort};

use crate::evidence::Parsed;
use crate::prose::is_word;

#[derive(Debug)]
struct Property<'a> {
    start: usize,
    name: &'a str,
    /// The members of one type share this: where that type starts, and the path that leads into it.
    owner: (usize, &'a str),
    is_optional: bool,
}

pub fn describe(file: &Parsed, offset: usize) -> Option<Profile> {
    let comment = Some(file.trail(offset).node(0)).filter(|node| node.kind() == "comment")?;
    let all = properties(Some(file.text_of(comment)).filter(|text| text.starts_with("/**"))?);
    let own = all.iter().find(|it| comment.start_byte() + it.start == offset)?;
    let members = || all.iter().filter(|it| it.owner == own.owner);
    let owner = Owner {
        position: file.position(comment.start_byte() + own.owner.0),
        kind: OwnerKind::Structural,
        members: members().map(|it| it.name.into()).collect(),
        required: members().filter(|it| !it.is_optional).map(|it| it.name.into()).collect(),
        is_data: true,
        ..Owner::default()
    };
    Some(Profile { sort: Sort::Key, owner: Some(owner), ..Profile::default() })
}

fn properties(comment: &str) -> Vec<Property<'_>> {
    let (mut found, mut open, mut tag, mut typedef) = (Vec::new(), Vec::new(), "", 0);
    let word_at = |at: usize| comment[at..].split(|c| !is_word(c)).next().unwrap_or_default();
    for (at, c) in comment.char_indices() {
        match (c, &open[..]) {
            ('@', []) => {
                tag = word_at(at + 1);
                typedef = if tag == "typedef" { at } else { typedef };
            }
            ('{', _) | ('(', [_, ..]) => open.push((at, c)),
            ('}', [_]) => {
                open.clear();
                found.extend(after_type(comment, at + 1, std::mem::take(&mut tag), typedef));
            }
            ('}' | ')', _) => drop(open.pop()),
            // The outer braces only hold the type.
            (_, [_, .., (brace, '{')]) if is_word(c) && !comment[..at].ends_with(is_word) => {
                let name = word_at(at);
                let rest = comment[at + name.len()..].trim_start();
                let is_optional = rest.starts_with('?');
                if rest.trim_start_matches('?').starts_with([':', '(']) {
                    found.push(Property { start: at, name, owner: (*brace, ""), is_optional });
                }
            }
            _ => {}
        }
    }
    found
}

/// The `a` of `@property {T} a`, or of `@param {T} options.a`.
fn after_type<'a>(comment: &'a str, from: usize, tag: &str, typedef: usize) -> Option<Property<'a>> {
    let rest = comment[from..].trim_start();
    let inner = rest.trim_start_matches('[');
    let path = inner.split(|c| !is_word(c) && !".[]".contains(c)).next()?.trim_end_matches(']');
    let (holder, name) = path.rsplit_once('.').unwrap_or(("", path));
    let start = comment.len() - inner.len() + path.len() - name.len();
    let is_optional = rest.starts_with('[') || comment[..from].ends_with("=}");
    (matches!(tag, "property" | "prop") || (tag == "param" && !holder.is_empty())).then_some(Property {
        start,
        name,
        owner: (typedef, holder),
        is_optional,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_comment_declares_members_by_tags_and_in_types() {
        for (comment, expected) in [
            ("/** @param {{ a?: number, b(c: d): e }} f */", "a? b"),
            ("/** @typedef {object} T\r\n * @property {é} [a=1] b\n * @prop {{ c: 1 }} d */", "a? c d"),
            ("/** @param {object} o\n * @param {number=} o.a\n * @param {T} all[].b */", "a? b"),
            ("/** See {@link a}. @returns {b} c } ) { */", ""),
        ] {
            let found = super::properties(comment);
            assert!(found.iter().all(|it| comment[it.start..].starts_with(it.name)), "{found:?}");
            let names =
                found.iter().map(|it| format!("{}{}", it.name, if it.is_optional { "?" } else { "" }));
            assert_eq!(Vec::from_iter(names).join(" "), expected, "{comment}");
        }
    }
}

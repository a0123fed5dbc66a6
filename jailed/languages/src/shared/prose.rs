//! Tells a name that some text may use from one that it only speaks of.

use std::ops::Range;

use messages::ledger::Mention;

/// How far from a name its surroundings are read, which keeps a search linear.
const REACH_BYTES: usize = 600;
const TEMPLATE_TAGS: [(&str, &str); 4] = [("{{", "}}"), ("{%", "%}"), ("<%", "%>"), ("${", "}")];
const TEMPLATE_COMMENTS: [(&str, &str); 3] = [("{#", "#}"), ("{{!", "}}"), ("<%#", "%>")];
/// How each statement starts, and a word that it must have.
const SQL_STATEMENTS: [(&str, &str); 6] = [
    ("select", "from"),
    ("with", "select"),
    ("insert", "into"),
    ("update", "set"),
    ("delete", "where"),
    ("create", "table"),
];
/// After a dot, these make a file's or a host's name.
const ENDINGS: &str = "py pyi js mjs cjs jsx ts tsx vue json toml yaml yml ini cfg conf txt md rst html xml css \
    csv log png jpg svg gif ico zip gz tar sh sql db com org net io dev";

/// A name with the text on either side of it.
#[derive(Clone, Copy)]
pub struct Around<'a> {
    pub before: &'a str,
    pub name: &'a str,
    pub after: &'a str,
}

impl<'a> Around<'a> {
    pub fn new(text: &'a str, name: Range<usize>) -> Self {
        let start = text.ceil_char_boundary(name.start.saturating_sub(REACH_BYTES));
        let end = text.floor_char_boundary(name.end + REACH_BYTES);
        Self { before: &text[start..name.start], after: &text[name.end..end], name: &text[name] }
    }

    pub fn line(self) -> Self {
        let before = self.before.rsplit(['\n', '\r']).next().unwrap_or_default();
        Self { before, after: self.after.split(['\n', '\r']).next().unwrap_or_default(), ..self }
    }

    /// The quoted text that holds the name, if its line has one.
    pub fn quoted(self) -> Option<Self> {
        let line = self.line();
        let mut open: Option<(usize, char)> = None;
        for (at, c) in line.before.char_indices().filter(|(_, c)| matches!(c, '"' | '\'')) {
            open = match open {
                None => Some((at, c)),
                Some((_, quote)) => open.filter(|_| quote != c),
            };
        }
        let (at, quote) = open?;
        Some(Self { before: &line.before[at + 1..], after: line.after.split_once(quote)?.0, ..self })
    }

    pub fn is_between(self, (open, close): (&str, &str)) -> bool {
        self.before.rfind(open).is_some_and(|at| !self.before[at + open.len()..].contains(close))
    }

    pub fn is_in_template_tag(self) -> bool {
        TEMPLATE_TAGS.into_iter().any(|tag| self.is_between(tag) && self.after.contains(tag.1))
            && !TEMPLATE_COMMENTS.into_iter().any(|comment| self.is_between(comment))
    }

    /// The name as a template's code has it. Strings there are judged as strings are anywhere.
    pub fn in_template(self) -> Mention {
        let opened = TEMPLATE_TAGS.iter().filter_map(|(open, _)| self.before.rfind(open)).max();
        match opened.and_then(|at| Self { before: &self.before[at..], ..self }.quoted()) {
            Some(string) => string.in_string(),
            None => Mention::Template { is_member: self.before.ends_with('.') },
        }
    }

    pub fn is_example(self) -> bool {
        let line = self.line().before.trim_start();
        line.starts_with(">>>") || (line.starts_with("... ") && self.before.contains(">>>"))
    }

    /// The `a.b` of `a.b:name`, `a.b.name` or `from a.b import name`.
    pub fn qualifier(self) -> Option<&'a str> {
        let line = self.line().before;
        if let Some((statement, _)) = line.rsplit_once(" import ") {
            return statement.rsplit_once("from ").map(|(_, module)| module.trim());
        }
        let holder = line.strip_suffix("::").or_else(|| line.strip_suffix(['.', ':']))?;
        let start = holder.trim_end_matches(|c| is_word(c) || c == '.').len();
        Some(&holder[start..]).filter(|holder| holder.ends_with(is_word))
    }

    /// Whether it is part of a file's name, a host's or a hyphenated word.
    pub fn is_part_of_label(self) -> bool {
        let is_ending = |word: &str| ENDINGS.split_whitespace().any(|ending| ending == word);
        let next = self.after.strip_prefix('.').and_then(|rest| rest.split(|c| !is_word(c)).next());
        next.is_some_and(is_ending)
            || self.before.ends_with(['/', '\\', '@'])
            || self.before.strip_suffix('-').is_some_and(|word| word.ends_with(is_word))
            || self.after.starts_with(['/', '-', '@'])
    }

    fn is_in_sql(self) -> bool {
        let words = self.before.split_whitespace().chain(self.after.split_whitespace());
        let has = |keyword: &str| words.clone().any(|word| word.eq_ignore_ascii_case(keyword));
        let first = self.before.split_whitespace().next().unwrap_or_default();
        // A sentence starts with one capital.
        let is_sentence = first.starts_with(char::is_uppercase) && first.contains(char::is_lowercase);
        !is_sentence
            && SQL_STATEMENTS.iter().any(|(verb, keyword)| first.eq_ignore_ascii_case(verb) && has(keyword))
    }

    /// What the name is, where all of this is one string's content.
    pub fn in_string(self) -> Mention {
        let Self { before, after, .. } = self;
        let holds_only =
            |extra: &str| before.chars().chain(after.chars()).all(|c| is_word(c) || extra.contains(c));
        let is_listed = holds_only(", ")
            && (before.is_empty() || before.trim_end().ends_with(','))
            && (after.is_empty() || after.starts_with(','))
            && [before, after].iter().flat_map(|side| side.split(',')).all(|item| !item.trim().contains(' '));

        let opens_slot = ["<", "{", "%(", "--", "/:"].iter().any(|opening| before.ends_with(opening))
            || before.strip_suffix(':').is_some_and(|kind| kind.trim_end_matches(is_word).ends_with('<'));
        match self.qualifier() {
            // A sign orders by a field, as in `-created`.
            _ if is_listed || (before == "-" && after.is_empty()) => Mention::Exact,
            _ if self.is_in_template_tag() && !self.is_between(("${", "}")) => self.in_template(),
            _ if self.is_example() => Mention::Example,
            Some(_) if self.is_between(("{", "}")) && before.ends_with('.') => {
                Mention::Template { is_member: true }
            }
            _ if opens_slot => Mention::Slot,
            // As in JSON that a string holds.
            _ if before.ends_with('"') && after.trim_start_matches('\\').starts_with("\":") => Mention::Key,
            _ if self.is_in_sql() => Mention::Key,
            _ if self.is_part_of_label() => Mention::Prose,
            Some(qualifier) if holds_only(".:/()") || !before.ends_with(['.', ':']) => {
                Mention::Path { qualifier: qualifier.into() }
            }
            None if before.is_empty() && holds_only(".") && after[1..].starts_with(is_word) => Mention::Head,
            _ => Mention::Prose,
        }
    }
}

/// Going by its start alone, which spares a syntax tree.
pub fn is_comment_line(line: &str) -> bool {
    ["* ", "//", "/*", "# "].iter().any(|sign| line.trim_start().starts_with(sign))
}

pub fn is_word(c: char) -> bool {
    unicode_ident::is_xid_continue(c) || c == '$'
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{around, path};

    #[test]
    fn a_string_names_a_symbol_only_in_some_forms() {
        let [member, bare] = [true, false].map(|is_member| Mention::Template { is_member });
        for (content, expected) in [
            ("x", Mention::Exact),
            ("-x", Mention::Exact),
            ("a, x,b", Mention::Exact),
            ("shop.cli:x", path("shop.cli")),
            ("shop.x.total", path("shop")),
            ("from shop.cli import a, x; x()", path("shop.cli")),
            ("x.total", Mention::Head),
            ("{0.x} é", member.clone()),
            ("<b>{{ row.x|upper }}</b>", member),
            ("{% if x %}", bare),
            ("{{ url_for('x') }}", Mention::Exact),
            ("/items/<int:x>", Mention::Slot),
            ("/items/{x}", Mention::Slot),
            ("--x", Mention::Slot),
            (r#"{"a": 1, \"x\": 2}"#, Mention::Key),
            ("SELECT sum(a) AS x FROM t", Mention::Key),
            ("select an x first", Mention::Prose),
            ("Select an x from the list", Mention::Prose),
            ("Text.\n>>> x()", Mention::Example),
            ("the x of a row", Mention::Prose),
            ("no x, or two of them", Mention::Prose),
            ("call cart.x first", Mention::Prose),
            ("x.py", Mention::Prose),
            ("x.", Mention::Prose),
            ("a/x", Mention::Prose),
            ("x-ray", Mention::Prose),
            ("{# x #}", Mention::Prose),
        ] {
            assert_eq!(around(content).in_string(), expected, "{content}");
        }
    }
}

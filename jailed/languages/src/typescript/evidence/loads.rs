//! The modules that a text loads, and what it takes from each. Reading this from tokens spares a parse of
//! every file.

use std::ops::Range;

use crate::prose::{Around, is_comment_line};
use crate::typescript::SPELLING;
use crate::typescript::tokens::{Backward, Forward, is_string, is_word};
use crate::words::Word;

pub struct Load<'a> {
    /// Where the `from`, `import` or `require` before the path starts.
    pub keyword: usize,
    pub kind: LoadKind,
    pub path: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LoadKind {
    /// An import or export statement with a clause.
    Statement,
    /// `import "a"`, which takes nothing.
    Effects,
    Call,
    /// Its path is made at run time or is a pattern, so it may load any module.
    Computed,
}

/// In the text's order. Some may stand in a string or a comment.
pub fn loads(text: &str) -> Vec<Load<'_>> {
    let mut loads = Vec::new();
    for keyword in ["from", "import", "require"] {
        let word = Word::new(keyword, SPELLING);
        loads.extend(word.matches(text).filter_map(|found| load_at(text, found)));
    }
    loads.sort_by_key(|load| load.keyword);
    loads
}

fn load_at(text: &str, keyword: Range<usize>) -> Option<Load<'_>> {
    let (before, mut after) = (&text[..keyword.start], Forward::new(text, keyword.end));
    let is_member = before.ends_with('.') && !before.ends_with("...") && !before.ends_with("module.");
    let is_pattern = [".meta.glob", ".context("].iter().any(|it| text[keyword.end..].starts_with(it));
    let (kind, path) = match (&text[keyword.clone()], after.token()?) {
        _ if is_member => return None,
        ("from", path) if is_string(path) => (LoadKind::Statement, path),
        ("from", _) => return None,
        (_, "(") => match (after.token(), after.token()) {
            (Some(path), Some(")" | ",")) if is_string(path) => (LoadKind::Call, path),
            _ => (LoadKind::Computed, "''"),
        },
        _ if is_pattern => (LoadKind::Computed, "''"),
        (_, path) if is_string(path) => (LoadKind::Effects, path),
        _ => return None,
    };
    let line = Around::new(text, keyword.clone()).line().before.trim_start();
    // A line of an import may start with `* as`, and code may follow a comment.
    let is_comment = is_comment_line(line) && !line.starts_with("* as ") && !line.contains("*/");
    (!is_comment).then(|| Load { keyword: keyword.start, kind, path: &path[1..path.len() - 1] })
}

#[derive(Debug, PartialEq)]
pub struct Clause<'a> {
    pub start: usize,
    pub is_export: bool,
    /// What it takes, which is `*` for the whole module, and the name that this gets, if any.
    pub names: Vec<(&'a str, Option<&'a str>)>,
}

/// Of a statement whose `from` starts at an offset. `None` where the tokens are not plainly a clause.
pub fn clause(text: &str, from: usize) -> Option<Clause<'_>> {
    let (mut before, mut tokens, mut in_list) = (Backward::over(&text[..from]), Vec::new(), false);
    let keyword = loop {
        match before.token()? {
            keyword @ ("import" | "export") if !in_list => break keyword,
            brace @ ("{" | "}") => {
                in_list = brace == "}";
                tokens.push((brace, in_list));
            }
            token if is_word(token) || matches!(token, "," | "*") => tokens.push((token, in_list)),
            _ => return None,
        }
    };
    tokens.reverse();
    let (mut names, is_of_types) = (Vec::new(), matches!(tokens[..], [("type", _), ("{", _), ..]));
    let items = tokens[usize::from(is_of_types)..].split(|(token, _)| matches!(*token, "," | "{" | "}"));
    for item in items.filter(|item| !item.is_empty()) {
        let (words, in_list) = (Vec::from_iter(item.iter().map(|(token, _)| *token)), item[0].1);
        names.push(match words[..] {
            ["*"] | ["type", "*"] => ("*", None),
            [name, "as", alias] | ["type", name, "as", alias] => (name, Some(alias)),
            [name] | ["type", name] => (if in_list { name } else { "default" }, Some(name)),
            _ => return None,
        });
    }
    Some(Clause { start: before.offset(), is_export: keyword == "export", names })
}

#[cfg(test)]
mod tests {
    use LoadKind::*;

    use super::*;

    #[test]
    fn each_way_to_load_a_module_is_told_apart() {
        for (text, expected) in [
            ("import a from './a'", Some((Statement, "./a"))),
            ("import\n* as a from './a'", Some((Statement, "./a"))),
            ("import './a'", Some((Effects, "./a"))),
            ("await import(/* lazy */ \"./a\")", Some((Call, "./a"))),
            ("[...require('./a')]", Some((Call, "./a"))),
            ("require('./' + name)", Some((Computed, ""))),
            ("import(`./${name}`)", Some((Computed, ""))),
            ("import.meta.glob('./*')", Some((Computed, ""))),
            ("Array.from('ab'); sheet.import(file); import.meta.url", None),
            (" * import a from './a'", None),
        ] {
            let found = Vec::from_iter(loads(text).iter().map(|load| (load.kind, load.path)));
            assert_eq!(found, Vec::from_iter(expected), "{text}");
        }
    }

    #[test]
    fn a_clause_gives_what_it_takes_and_under_which_names() {
        for (text, expected) in [
            ("x; import a, * as b ", Some(vec![("default", Some("a")), ("*", Some("b"))])),
            ("import { a,\n// export\ntype b as c } ", Some(vec![("a", Some("a")), ("b", Some("c"))])),
            ("export type { a } ", Some(vec![("a", Some("a"))])),
            ("export * ", Some(vec![("*", None)])),
            ("export { a as import } ", Some(vec![("a", Some("import"))])),
            ("'taken ", None),
        ] {
            assert_eq!(clause(text, text.len()).map(|clause| clause.names), expected, "{text}");
        }
    }
}

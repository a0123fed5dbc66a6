//! A declaration without its body: its signature and its doc comment. Brackets and comment signs are
//! alike enough in every language that this needs no grammar, so it serves a server's symbols too.

use std::ops::Range;

/// Nothing is looked at farther than this from a declaration, which keeps a file's cost linear.
const MAX_SCAN_BYTES: usize = 2000;
const MAX_BYTES_BEFORE_NAME: usize = 120;
const MAX_SIGNATURE_BYTES: usize = 160;
const MAX_DATA_BYTES: usize = 60;
const COMMENT_SIGNS: [&str; 4] = ["//", "/*", "*", "#"];

/// `name` is where the name starts. Of a variable or the like, only the first line is taken.
pub fn signature(text: &str, name: usize, extent: Range<usize>, is_data: bool) -> String {
    let from = text.ceil_char_boundary(extent.start.clamp(name.saturating_sub(MAX_BYTES_BEFORE_NAME), name));
    // Decorators stand on lines of their own.
    let start = text[from..name].rfind(['\n', '\r']).map_or(from, |end| from + end + 1);
    let rest = ahead(text, name..extent.end);
    let length = if is_data { rest.find(['\n', '\r']).unwrap_or(rest.len()) } else { head_length(rest) };
    let mut joined = String::new();
    for line in text[start..name + length].split(['\n', '\r']).map(without_comment) {
        if line.starts_with([')', ']', '}', '>']) {
            joined.truncate(joined.trim_end_matches(',').len());
        }
        let is_tight =
            joined.is_empty() || joined.ends_with(['(', '[', '<']) || line.starts_with([')', ']', '>']);
        if !is_tight && !line.is_empty() {
            joined.push(' ');
        }
        joined += line;
    }
    let joined = joined.trim_end_matches([' ', '{', '[', '(', ':', ';', ',', '=']);
    let most = if is_data { MAX_DATA_BYTES } else { MAX_SIGNATURE_BYTES };
    // The name is never cut off.
    let mut kept = &joined[..joined.floor_char_boundary(most + name - start)];
    // Half of a call's arguments tell little.
    if is_data && kept.len() < joined.len() {
        let call = kept.find('=').and_then(|sign| Some(sign + kept[sign..].find('(')?));
        kept = call.map_or(kept, |bracket| &kept[..=bracket]);
    }
    format!("{kept}{}", if kept.len() < joined.len() { "…" } else { "" })
}

/// The comment just above a declaration, and the string that opens its body.
pub fn docs(text: &str, name: usize, extent: Range<usize>) -> impl Iterator<Item = &str> {
    let before = &text[text.ceil_char_boundary(extent.start.saturating_sub(MAX_SCAN_BYTES))..extent.start];
    let above = before.rsplit('\n').skip(1).map(str::trim).filter(|line| !line.starts_with('@'));
    let mut comment = Vec::from_iter(above.take_while(|line| is_comment(line)));
    comment.reverse();
    let rest = ahead(text, name..extent.end);
    let body = rest[head_length(rest)..].trim_start().trim_start_matches('r');
    let docstring =
        ["\"\"\"", "'''"].into_iter().find_map(|quotes| body.strip_prefix(quotes)?.split(quotes).next());
    let lines = comment.into_iter().chain(docstring.into_iter().flat_map(str::lines));
    lines.map(|line| line.trim_matches(|c: char| c.is_whitespace() || "/*#!".contains(c)))
}

fn ahead(text: &str, range: Range<usize>) -> &str {
    &text[range.start..text.floor_char_boundary(range.end.clamp(range.start, range.start + MAX_SCAN_BYTES))]
}

fn is_comment(line: &str) -> bool {
    COMMENT_SIGNS.iter().any(|sign| line.starts_with(sign))
}

fn without_comment(line: &str) -> &str {
    let line = line.trim();
    if ["//", "/*", "* ", "*/", "# "].iter().any(|sign| line.starts_with(sign)) && !line.starts_with("* as") {
        return "";
    }
    [" // ", " # "].into_iter().fold(line, |line, sign| line.split(sign).next().unwrap_or(line)).trim_end()
}

/// How much of a text that starts with a declared name comes before the body.
fn head_length(text: &str) -> usize {
    let (mut depth, mut previous) = (0usize, ' ');
    for (at, c) in text.char_indices() {
        match c {
            // After these, braces hold a type.
            '{' if depth == 0 && !":<|&,".contains(previous) => return at,
            ';' | '\n' | '\r' if depth == 0 && !"<,".contains(previous) => return at,
            '>' if depth == 0 && previous == '=' => return at + 1,
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if !c.is_whitespace() {
            previous = c;
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_signature_ends_where_the_body_starts() {
        for (text, is_data, expected) in [
            (
                "@cached\ndef pay(\n    a: int,  # cents\n    b={},\n) -> int:\n    pass",
                false,
                "def pay(a: int, b={}) -> int",
            ),
            ("function pay(a): Promise<{ b: 1 }> {\r\n}", false, "function pay(a): Promise<{ b: 1 }>"),
            ("const pay = async ({\n  a,\n}: P) => a + 1;", false, "const pay = async ({ a }: P) =>"),
            ("func (c *Cart) pay() error { return nil }", false, "func (c *Cart) pay() error"),
            ("class pay(Base):\n    x = 1", false, "class pay(Base)"),
            ("const pay = {\n  a: 1,\n};", true, "const pay"),
            ("pay: number; // cents", true, "pay: number"),
        ] {
            assert_eq!(signature(text, text.find("pay").unwrap(), 0..text.len(), is_data), expected);
        }
    }

    #[test]
    fn docs_stand_above_or_open_the_body() {
        for (text, start, expected) in [
            ("// Other.\n\n/**\n * Pays.\n */\nfunction pay() {}", "function", "Pays."),
            ("# Above.\r\ndef pay():\r\n    \"\"\"Below.\"\"\"\r\n    '''No.'''", "def", "Above. Below."),
            ("x = 1  # No.\ndef pay():\n    return '''No.'''", "def", ""),
        ] {
            let found = docs(text, text.find("pay(").unwrap(), text.find(start).unwrap()..text.len());
            assert_eq!(Vec::from_iter(found).join(" ").trim(), expected);
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        /// A server's ranges may be in any order.
        #[test]
        fn any_range_gives_one_line(text in "[aé😀(){}\n\r#/' ]{0,200}", at in [0..900usize, 0..900, 0..900]) {
            let [name, start, end] = at.map(|at| text.floor_char_boundary(at));
            prop_assert!(!signature(&text, name, start..end, at[0] % 2 == 0).contains(['\n', '\r']));
            prop_assert!(docs(&text, name, start..end).all(|line| !line.contains('\n')));
        }
    }
}

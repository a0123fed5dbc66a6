//! What the text around a TypeScript name allows it to be. Inside, `None` means "cannot tell".

use std::ops::Range;

use super::tokens::{Backward, Forward, is_string, is_word};

pub fn may_alias(text: &str, name: Range<usize>) -> bool {
    let (before, after) = around(text, name);
    is_renamed(before.clone(), after).unwrap_or(true) || is_exported_or_imported(before).unwrap_or(true)
}

pub fn may_declare(text: &str, name: Range<usize>) -> bool {
    let (before, after) = around(text, name);
    is_declared(before, after).unwrap_or(true)
}

/// The tokens outside a name's quotes, if it has any.
fn around(text: &str, name: Range<usize>) -> (Backward<'_>, Forward<'_>) {
    let quote = usize::from(text[..name.start].ends_with(['"', '\'']) && is_string(&text[name.end..]));
    (Backward::new(text, name.start - quote), Forward::new(text, name.end + quote))
}

/// `{ a as b }` or the pattern `{ a: b }`.
fn is_renamed(mut before: Backward, mut after: Forward) -> Option<bool> {
    let link = after.token()?;
    if !matches!(link, "as" | ":") || before.token().is_some_and(|token| !matches!(token, "{" | "," | "type"))
    {
        return Some(false);
    }
    let alias = after.token()?;
    let ends = matches!(after.clone().token()?, "," | "}" | "=");
    Some(
        ends && if link == "as" {
            is_word(alias) || is_string(alias)
        } else {
            is_word(alias) && in_pattern(after)?
        },
    )
}

/// After `export default`, `export =`, `module.exports =` or `import b =`.
fn is_exported_or_imported(mut before: Backward) -> Option<bool> {
    let mut is_class = false;
    loop {
        match before.token()? {
            "default" => return Some(true),
            "class" => is_class = true,
            "function" | "*" | "async" | "abstract" | "interface" | "(" => {}
            "." if is_word(before.token()?) => {}
            "=" => {
                let is_export = matches!(before.token()?, "export" | "exports" | "default");
                return Some(is_export || before.token()? == "import");
            }
            // A decorator may come between `default` and `class`.
            token => {
                return Some(
                    is_class && (token == ")" || (is_word(token) && matches!(before.token()?, "@" | "."))),
                );
            }
        }
    }
}

fn is_declared(mut before: Backward, mut after: Forward) -> Option<bool> {
    let previous = before.token()?;
    let starts_line = before.crossed_line;
    match previous {
        "type" => return Some(!in_import_list(before)?),
        "function" | "class" | "interface" | "enum" | "namespace" | "module" | "const" | "let" | "var"
        | "using" | "get" | "set" | "async" | "*" | "static" | "readonly" | "public" | "private"
        | "protected" | "abstract" | "declare" | "override" | "accessor" => return Some(true),
        "." if !starts_line => return Some(after.token()? == "=" || in_namespace_name(before)?),
        ":" | "[" | "..." => {
            return Some(matches!(after.clone().token()?, "," | "}" | "]" | "=") && in_pattern(after)?);
        }
        "{" | "," | ";" | "}" | ")" => {}
        // After a decorator.
        word if is_word(word) && matches!(before.clone().token()?, "@" | ".") => {}
        "(" | "=" | "<" | "|" | "&" | "?" => return Some(false),
        _ if starts_line => {}
        _ => return Some(false),
    }
    Some(match after.token()? {
        "." | ")" | ">" => false,
        // A parameter cannot be a literal.
        "(" => !after.token()?.starts_with(|c: char| c.is_ascii_digit() || "\"'`".contains(c)),
        "," | "}" | "as" if previous == "{" => !opens_import_list(before)?,
        "," | "}" | "as" if previous == "," => !in_import_list(before)?,
        _ => true,
    })
}

fn in_namespace_name(mut before: Backward) -> Option<bool> {
    while is_word(before.token()?) {
        match before.token()? {
            "." => {}
            keyword => return Some(matches!(keyword, "namespace" | "module")),
        }
    }
    Some(false)
}

fn in_import_list(mut before: Backward) -> Option<bool> {
    loop {
        match before.token()? {
            "{" => return opens_import_list(before),
            token if token == "," || is_word(token) => {}
            _ => return Some(false),
        }
    }
}

/// Given what comes before a `{`.
fn opens_import_list(mut before: Backward) -> Option<bool> {
    Some(match before.token()? {
        "import" | "export" => true,
        "type" => matches!(before.token()?, "import" | "export"),
        "," => is_word(before.token()?) && before.token()? == "import",
        _ => false,
    })
}

/// Whether the enclosing braces or brackets close as a destructuring pattern's do.
fn in_pattern(mut after: Forward) -> Option<bool> {
    let (mut depth, mut closed_one) = (0, false);
    loop {
        match after.token()? {
            "" => return Some(false),
            // A template or a regular expression could hold any bracket.
            "`" | "/" => return None,
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" if depth > 0 => depth -= 1,
            ";" if depth == 0 => return Some(false),
            ")" => return Some(closed_one && matches!(after.token()?, "=>" | "{" | ":")),
            "]" | "}" => match after.clone().token()? {
                "=" | ":" | "of" | "in" => return Some(true),
                "," | "}" | "]" | ")" => closed_one = true,
                _ => return Some(false),
            },
            _ => {}
        }
    }
}

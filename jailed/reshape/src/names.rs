//! What may be a name.

use unicode_ident::{is_xid_continue, is_xid_start};

use crate::Dialect;

const PYTHON_KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else \
    except finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";
const SCRIPT_KEYWORDS: &str = "arguments await break case catch class const constructor continue debugger default \
    delete do else enum eval export extends false finally for function if implements import in instanceof \
    interface let new null package private protected public return static super switch this throw true try \
    typeof undefined var void while with yield";

/// Whether a word is in a list that spaces separate.
pub(crate) fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub(crate) fn is_keyword(word: &str, dialect: Dialect) -> bool {
    among(if dialect == Dialect::Python { PYTHON_KEYWORDS } else { SCRIPT_KEYWORDS }, word)
}

pub(crate) fn is_identifier(word: &str, dialect: Dialect) -> bool {
    let is_extra = |c| c == '_' || (c == '$' && dialect != Dialect::Python);
    word.starts_with(|c| is_xid_start(c) || is_extra(c))
        && word.chars().all(|c| is_xid_continue(c) || is_extra(c))
}

/// Whether Python prefixes this name with that of the class around it.
pub(crate) fn is_mangled(name: &str) -> bool {
    name.starts_with("__") && !name.ends_with("__")
}

/// The names that the text of a type looks up: neither members nor keys.
pub(crate) fn in_type(text: &str) -> Vec<&str> {
    let is_part = |c: char| is_xid_continue(c) || c == '$';
    let (mut names, mut rest) = (Vec::new(), text);
    while let Some(start) = rest.find(is_part) {
        let end = rest[start..].find(|c| !is_part(c)).map_or(rest.len(), |length| start + length);
        let (before, word, after) = (&rest[..start], &rest[start..end], &rest[end..]);
        let is_member = before.ends_with('.') && !before.ends_with("...");
        let is_key = after.starts_with(':') || after.starts_with("?:");
        if !is_member && !is_key && !word.starts_with(|c: char| c.is_ascii_digit()) {
            names.push(word);
        }
        rest = after;
    }
    names
}

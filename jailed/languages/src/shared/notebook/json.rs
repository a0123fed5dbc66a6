//! Reads nbformat 4, and keeps track of where in the JSON each character of a cell is spelled.

use std::collections::BTreeMap;
use std::ops::Range;

use messages::notebook::CELL_MARK;
use serde_json::value::RawValue;

use super::Kind;

type Fields<'a> = BTreeMap<String, &'a RawValue>;

pub struct Notebook<'a> {
    pub(super) json: &'a str,
    pub(super) cells: Vec<StoredCell<'a>>,
}

pub(super) struct StoredCell<'a> {
    kind: Kind,
    /// What lies between the quotes of each string of its source.
    pub strings: Vec<&'a str>,
    pub is_list: bool,
    outputs: Option<&'a RawValue>,
}

impl<'a> Notebook<'a> {
    /// Jupyter takes an empty file for a new notebook, and so does this.
    pub fn read(json: &'a str) -> Option<Self> {
        if json.trim().is_empty() {
            return Some(Self { json, cells: Vec::new() });
        }
        let top = fields(json)?;
        let code = top.get("metadata").map_or(Kind::Python, |metadata| kind_of_code(metadata));
        let cell = |cell: &'a RawValue| {
            let cell = fields(cell.get())?;
            let (is_code, source) = (string(cell.get("cell_type")?)? == "code", cell.get("source")?);
            Some(StoredCell {
                kind: if is_code { code } else { Kind::Prose },
                strings: strings(source)?,
                is_list: source.get().starts_with('['),
                outputs: cell.get("outputs").copied(),
            })
        };
        Some(Self { json, cells: items(top.get("cells")?)?.into_iter().map(cell).collect::<Option<_>>()? })
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for cell in &self.cells {
            text += cell.kind.header();
            text.extend(cell.strings.iter().flat_map(|string| characters(string)).map(|(c, _)| c));
            text.push('\n');
        }
        text
    }

    /// What each output says in words. Images and pages are left out.
    pub fn outputs(&self) -> impl Iterator<Item = String> {
        let outputs = self.cells.iter().filter_map(|cell| items(cell.outputs?)).flatten();
        let telling = outputs.filter_map(|output| fields(output.get())).flat_map(|output| {
            let data = output.get("data").and_then(|data| fields(data.get())).unwrap_or_default();
            [output.get("text"), output.get("evalue"), output.get("traceback"), data.get("text/plain")]
                .map(Option::<&_>::copied)
        });
        telling
            .flatten()
            .filter_map(strings)
            .map(|all| all.into_iter().flat_map(characters).map(|(c, _)| c).collect())
    }

    pub(super) fn offset_of(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.json.as_ptr().addr()
    }
}

/// A notebook that names no language is Python's.
fn kind_of_code(metadata: &RawValue) -> Kind {
    let metadata = fields(metadata.get()).unwrap_or_default();
    let named = |section, key| string(fields(metadata.get(section)?.get())?.get(key)?);
    let languages = [named("kernelspec", "language"), named("language_info", "name")];
    match languages.into_iter().flatten().find(|language| !language.is_empty()) {
        Some(language) if !language.to_lowercase().contains("python") => Kind::Foreign,
        _ => Kind::Python,
    }
}

fn fields(json: &str) -> Option<Fields<'_>> {
    serde_json::from_str(json).ok()
}

fn items(list: &RawValue) -> Option<Vec<&RawValue>> {
    serde_json::from_str(list.get()).ok()
}

fn string(value: &RawValue) -> Option<String> {
    serde_json::from_str(value.get()).ok()
}

/// nbformat stores a text as one string, or as a list of strings that are to be joined.
fn strings(value: &RawValue) -> Option<Vec<&str>> {
    let all = if value.get().starts_with('[') { items(value)? } else { vec![value] };
    all.into_iter().map(|one| one.get().strip_prefix('"')?.strip_suffix('"')).collect()
}

/// The characters of a valid JSON string, each with the bytes that spell it.
pub(super) fn characters(spelled: &str) -> impl Iterator<Item = (char, Range<usize>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (c, length) = match spelled[at..].chars().next()? {
            '\\' => unescape(&spelled[at..])?,
            plain => (plain, plain.len_utf8()),
        };
        at += length;
        Some((if c == CELL_MARK { ' ' } else { c }, at - length..at))
    })
}

fn unescape(escape: &str) -> Option<(char, usize)> {
    let c = match escape.as_bytes().get(1)? {
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'u' => {
            let unit = |at: usize| u16::from_str_radix(escape.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
            let c = char::decode_utf16([unit(0)?].into_iter().chain(unit(6))).next()?;
            let c = c.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((c, 6 * c.len_utf16()));
        }
        &itself => itself.into(),
    };
    Some((c, 2))
}

//! A Jupyter notebook as the text of its cells, which [`messages::notebook`] describes.

mod json;
mod splice;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

pub use json::Notebook;
use messages::notebook::CELL_MARK;
use protocol::is_notebook;

pub const MALFORMED: &str = "it is not valid JSON in nbformat 4. Repair it, or save it anew in Jupyter";
pub const FOREIGN: &str = "its kernel is not Python";
/// The line above a cell has the mark, a sign for the cell's kind, and room for Python's `if 1:`.
pub(crate) const HEADER_BYTES: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Python,
    /// Code for another kernel.
    Foreign,
    /// Markdown, or raw text.
    Prose,
}

pub struct Cell {
    pub kind: Kind,
    /// In the notebook's text. A line feed that is no part of the cell follows it.
    pub source: Range<usize>,
}

impl Kind {
    fn header(self) -> &'static str {
        match self {
            Self::Python => "\u{1e}>   \n",
            Self::Foreign => "\u{1e}?   \n",
            Self::Prose => "\u{1e}#   \n",
        }
    }
}

/// The cells in a notebook's text. One whose header was damaged is missing.
pub fn cells(text: &str) -> impl Iterator<Item = Cell> {
    text.match_indices(CELL_MARK).filter_map(|(at, _)| {
        let kinds = [Kind::Python, Kind::Foreign, Kind::Prose];
        let kind = kinds.into_iter().find(|kind| text[at..].starts_with(kind.header()))?;
        let start = at + HEADER_BYTES;
        let body = text[start..].split(CELL_MARK).next().unwrap_or_default();
        Some(Cell { kind, source: start..start + body.strip_suffix('\n').unwrap_or(body).len() })
    })
}

pub fn is_in_header(text: &str, offset: usize) -> bool {
    let near = text.as_bytes().get(offset.saturating_sub(HEADER_BYTES - 1)..=offset);
    near.is_some_and(|near| near.contains(&(CELL_MARK as u8)))
}

pub fn is_foreign(path: &Path, text: &str) -> bool {
    is_notebook(path) && cells(text).any(|cell| cell.kind == Kind::Foreign)
}

/// Whether a notebook's text is that of its cells, and not JSON.
pub fn is_of_cells(text: &str) -> bool {
    text.is_empty() || text.starts_with(CELL_MARK)
}

/// A file's text as the tools see it. `None` for a notebook that is malformed.
pub fn text_of<'a>(path: &Path, stored: Cow<'a, str>) -> Option<Cow<'a, str>> {
    if is_notebook(path) { Some(Notebook::read(&stored)?.text().into()) } else { Some(stored) }
}

/// The same, but a malformed notebook is searched as the JSON that it holds.
pub fn text_to_search<'a>(path: &Path, stored: Cow<'a, str>) -> Cow<'a, str> {
    let cells = is_notebook(path).then(|| Some(Notebook::read(&stored)?.text())).flatten();
    cells.map_or(stored, Cow::Owned)
}

/// Jupyter keeps there a copy of each file as it was once saved. Nothing runs or imports those.
pub fn is_checkpoint(path: &Path) -> bool {
    path.parent().is_some_and(|dir| dir.ends_with(".ipynb_checkpoints"))
}

//! Places in notebooks. Positions count in the text of all cells, and users count within one.
//!
//! A spot is shown without waiting, so each notebook that an answer names is read as that answer arrives.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, MutexGuard, PoisonError};

use futures_util::future::{BoxFuture, try_join_all};
use messages::notebook::{CELL_MARK, ImagineNotebook, NotebookText, ReadNotebook};
use protocol::position::lines;
use protocol::{Code, Result, Shown, is_notebook, uri};

use crate::{Context, Diagnostic, Spot, count};

/// Between a notebook's name and a cell's number.
const CELL_SIGN: &str = "#cell";
const NOTEBOOKS_AT_ONCE: usize = 8;
const UNDEFINED: &str = "unresolved-reference";
/// IPython defines these for every cell.
const KERNEL_NAMES: [&str; 10] =
    ["display", "get_ipython", "In", "Out", "_", "__", "___", "_ih", "_oh", "_dh"];
/// Each cell is compiled by itself, so each may start with such an import.
const LATE_FUTURE: &str = "__future__ imports must be at the top";

pub(crate) type Notebooks = HashMap<PathBuf, Result<Arc<Notebook>>>;

#[derive(Debug)]
pub struct Notebook {
    /// The line above each cell is empty.
    pub(crate) text: String,
    /// The lines of each cell.
    cells: Vec<Range<u32>>,
    pub(crate) is_foreign: bool,
    has_hidden_names: bool,
}

impl Notebook {
    pub(crate) fn new(NotebookText { text, is_foreign, has_hidden_names }: NotebookText) -> Self {
        let (mut cells, mut plain) = (Vec::<Range<u32>>::new(), String::with_capacity(text.len()));
        for (number, line) in (0..).zip(lines(&text).take(lines(&text).count() - 1)) {
            match cells.last_mut().filter(|_| !line.starts_with(CELL_MARK)) {
                Some(cell) => {
                    cell.end = number + 1;
                    plain += line;
                }
                None => cells.push(number + 1..number + 1),
            }
            plain.push('\n');
        }
        Self { text: plain, cells, is_foreign, has_hidden_names }
    }

    pub(crate) fn cells(&self) -> &[Range<u32>] {
        &self.cells
    }

    /// The cell that has a line, and the line's number in it. Both start at 1.
    pub fn place_of(&self, line: u32) -> (u32, u32) {
        let index = self.cells.partition_point(|cell| cell.start <= line.saturating_add(1)).saturating_sub(1);
        let start = self.cells.get(index).map_or(0, |cell| cell.start);
        (index as u32 + 1, line.saturating_sub(start).saturating_add(1))
    }

    pub(crate) fn lines_of(&self, cell: u32) -> Result<Range<u32>> {
        cell.checked_sub(1).and_then(|index| self.cells.get(index as usize)).cloned().ok_or_else(|| {
            let all = count(self.cells.len(), "cell");
            Code::InvalidArgument
                .because(format!("there is no cell {cell}. The notebook has {all}, counted from 1"))
        })
    }

    /// The opposite of [`Self::place_of`].
    pub(crate) fn line_at(&self, cell: u32, line: u32) -> Result<u32> {
        let lines = self.lines_of(cell)?;
        lines.clone().nth(line.saturating_sub(1) as usize).ok_or_else(|| {
            let has = lines.len();
            Code::InvalidArgument
                .because(format!("line {line} is past the end of cell {cell}, which has {has}"))
        })
    }
}

/// `a.ipynb#cell2` is a notebook and one of its cells.
pub fn split_cell(path: &Path) -> (&Path, Option<u32>) {
    let parts = path.to_str().and_then(|text| text.rsplit_once(CELL_SIGN));
    let parts = parts.filter(|(file, _)| is_notebook(file.as_ref()));
    let parts = parts.and_then(|(file, number)| Some((Path::new(file), Some(number.parse().ok()?))));
    parts.unwrap_or((path, None))
}

/// The opposite of [`split_cell`].
pub fn with_cell(file: impl std::fmt::Display, cell: Option<u32>) -> String {
    cell.map_or_else(|| file.to_string(), |cell| format!("{file}{CELL_SIGN}{cell}"))
}

/// A refactoring that reasons about the order of statements cannot know in which order cells are run.
pub(crate) fn refuse_reshaping(cx: &Context, file: &Path) -> Result<()> {
    if !is_notebook(file) {
        return Ok(());
    }
    Err(Code::RefactoringRefused.because(format!(
        "{} is a notebook, whose cells may run in any order. Edit the cell by hand",
        cx.label(file)
    )))
}

/// Whether a server says this only because it takes a notebook for a script.
pub(crate) fn is_beside_the_point(item: &Diagnostic) -> bool {
    let message = item.message.as_str();
    let is_kernels = || message.split('`').nth(1).is_some_and(|name| KERNEL_NAMES.contains(&name));
    is_notebook(&item.spot.file)
        && (message.starts_with(LATE_FUTURE) || (item.code.as_deref() == Some(UNDEFINED) && is_kernels()))
}

/// The notebooks that some JSON has the path or the URI of.
fn named_in(json: &str) -> BTreeSet<PathBuf> {
    let ends = ["b\"", "B\""].into_iter().flat_map(|last| memchr::memmem::find_iter(json.as_bytes(), last));
    let named = |last: usize| {
        json.get(last.checked_sub(5)?..=last).filter(|ending| ending.eq_ignore_ascii_case(".ipynb"))?;
        let (start, _) = json[..last].rmatch_indices('"').find(|(at, _)| !json[..*at].ends_with('\\'))?;
        let name: String = serde_json::from_str(&json[start..last + 2]).ok()?;
        uri::to_path(&name).or(Some(name.into())).filter(|path| path.is_absolute())
    };
    ends.filter_map(named).collect()
}

impl Context {
    fn notebooks(&self) -> MutexGuard<'_, Notebooks> {
        self.notebooks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) async fn notebook(&self, file: &Path) -> Result<Arc<Notebook>> {
        self.read_notebook(file).await?
    }

    /// The outer error is the inspector's failure to answer, which is no fact about the notebook.
    async fn read_notebook(&self, file: &Path) -> Result<Result<Arc<Notebook>>> {
        if let Some(known) = self.notebooks().get(file) {
            return Ok(known.clone());
        }
        let read = match self.recall_notebook(file) {
            Some(known) => Ok(known),
            None => {
                let read = self.inspect_plainly(&ReadNotebook { file: file.into() }).await?;
                read.map(|text| Arc::new(Notebook::new(text))).inspect(|it| self.remember_notebook(file, it))
            }
        };
        Ok(self.notebooks().entry(file.into()).or_insert(read).clone())
    }

    /// `None` for any other file, and for a notebook that cannot be read, whose lines are those of its JSON.
    pub(crate) fn known_notebook(&self, file: &Path) -> Option<Arc<Notebook>> {
        is_notebook(file).then(|| self.notebooks().get(file)?.clone().ok())?
    }

    pub(crate) fn learn_notebooks_in(&self, json: &str) -> BoxFuture<'_, Result<()>> {
        self.learn_notebooks(named_in(json).iter())
    }

    /// A notebook that cannot be read is no failure here.
    pub(crate) fn learn_notebooks(
        &self,
        files: impl Iterator<Item: AsRef<Path>>,
    ) -> BoxFuture<'_, Result<()>> {
        let new =
            files.filter(|file| is_notebook(file.as_ref()) && !self.notebooks().contains_key(file.as_ref()));
        let new = Vec::from_iter(BTreeSet::from_iter(new.map(|file| file.as_ref().to_path_buf())));
        Box::pin(async move {
            for some in new.chunks(NOTEBOOKS_AT_ONCE) {
                let reads = Vec::from_iter(some.iter().map(|file| self.read_notebook(file)));
                try_join_all(reads).await?;
            }
            Ok(())
        })
    }

    /// From now on, the places in a notebook are those of a text that is not on disk.
    pub(crate) fn suppose_notebook(&self, file: &Path, text: &str) {
        let known = self.known_notebook(file);
        let has_hidden_names = known.is_some_and(|known| known.has_hidden_names);
        let supposed = Notebook::new(NotebookText { text: text.into(), has_hidden_names, is_foreign: false });
        self.notebooks().insert(file.into(), Ok(supposed.into()));
    }

    /// A text that is not on disk: for a notebook, that of its cells, or else the Python in them.
    pub(crate) async fn imagined(&self, file: &Path, text: &str, for_server: bool) -> Result<String> {
        if !is_notebook(file) {
            return Ok(text.into());
        }
        let text = protocol::position::without_bom(text).into();
        self.inspect_plainly(&ImagineNotebook { text, for_server }).await?
    }

    /// The position of a line that a caller has numbered from 1. `given` is the file as the caller spelled it.
    pub(crate) fn line_in(&self, file: &Path, given: &Path, line: u32) -> Result<u32> {
        match (self.known_notebook(file), split_cell(given).1) {
            (None, _) => Ok(line.saturating_sub(1)),
            (Some(notebook), Some(cell)) => notebook.line_at(cell, line),
            (Some(_), None) => Err(Code::InvalidArgument.because(format!(
                "a notebook's lines are counted within a cell. Give `file` as {}, or give `symbol` alone",
                with_cell(self.label(file), Some(1))
            ))),
        }
    }

    /// A line's cell, if its file has cells, and its number as users count it.
    pub fn line_number(&self, file: &Path, line: u32) -> (Option<u32>, u32) {
        let place = self.known_notebook(file).map(|notebook| notebook.place_of(line));
        place.map_or((None, line.saturating_add(1)), |(cell, line)| (Some(cell), line))
    }

    /// The label of a spot's file, with its cell.
    pub fn label_at(&self, spot: &Spot) -> Shown {
        match self.line_number(&spot.file, spot.position.line).0 {
            None => self.label(&spot.file),
            cell => Shown::line(with_cell(self.label(&spot.file), cell)),
        }
    }

    /// Where a magic may define any name, those that seem undefined are one gap and no errors.
    pub(crate) fn fold_hidden_names(&self, items: &mut Vec<Diagnostic>) {
        let may_be_defined = |item: &mut Diagnostic| {
            item.code.as_deref() == Some(UNDEFINED)
                && self.known_notebook(&item.spot.file).is_some_and(|notebook| notebook.has_hidden_names)
        };
        let reason = "for undefined names, since a magic such as `%run` may define them";
        let skipped = items.extract_if(.., may_be_defined).map(|item| messages::inspect::Skipped {
            file: item.spot.file.to_path_buf(),
            reason: reason.into(),
        });
        let skipped = Vec::from_iter(skipped);
        self.note().skip(skipped);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_has_one_place() {
        let text = "\u{1e}\na\r\nb\n\u{1e}\n\n\u{1e}\nc\rd\n".into();
        let notebook = Notebook::new(NotebookText { text, ..NotebookText::default() });
        for (line, place) in [(1, (1, 1)), (2, (1, 2)), (4, (2, 1)), (6, (3, 1)), (7, (3, 2))] {
            assert_eq!(
                (notebook.place_of(line), notebook.line_at(place.0, place.1).ok()),
                (place, Some(line))
            );
        }
        assert!([(0, 1), (1, 3), (4, 1)].iter().all(|(cell, line)| notebook.line_at(*cell, *line).is_err()));
    }

    #[cfg(unix)]
    #[test]
    fn an_answer_names_notebooks_by_path_or_uri() {
        let json =
            r#"["/a \"b\".IPYNB", {"uri": "file:///c%20d.ipynb"}, "e.ipynb", "x = \"/f.ipynb\"", "éb"]"#;
        assert_eq!(named_in(json), ["/a \"b\".IPYNB", "/c d.ipynb"].map(PathBuf::from).into());
    }
}

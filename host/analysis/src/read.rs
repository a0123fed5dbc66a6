//! The text of a passage, and who last changed it.

use std::path::PathBuf;
use std::sync::Arc;

use lsp::read::{FileLines, Line, Lines};
use messages::git::Blame;
use protocol::slice::{Slice, Sliced};
use protocol::{Code, Result, is_notebook};

use crate::gaps::some_of;
use crate::git::Repository;
use crate::notebook::split_cell;
use crate::passage::{Chosen, choose};
use crate::{Context, Extent, Notebook, Passage, Spot};

pub struct Reading {
    /// The start of the file.
    pub spot: Spot,
    /// One long line comes in several parts.
    pub lines: Sliced<Line>,
    pub total: usize,
    /// How many lines the file has, if it was read to its end.
    pub file_lines: Option<u32>,
    /// The id of the commit that it was read from.
    pub commit: Option<String>,
    /// Set if the lines are those of a notebook's cells.
    pub notebook: Option<Arc<Notebook>>,
}

pub struct Blamed {
    pub file: PathBuf,
    pub blame: Blame,
}

/// One reading for each file. The slice is of all their lines together.
pub async fn read(cx: &Context, passage: &Passage, mut slice: Slice) -> Result<Vec<Reading>> {
    let mut readings = Vec::new();
    for chosen in choose(cx, passage).await? {
        let reading = read_chosen(cx, &passage.extent, chosen, slice).await?;
        passage.extent.starts_within(reading.file_lines)?;
        let Sliced { items, total, .. } = &reading.lines;
        // A file that was cut short to fit a frame ends the page.
        let is_whole = slice.skip + items.len() >= *total;
        slice.take = if is_whole { slice.take.saturating_sub(items.len()) } else { 0 };
        slice.skip = slice.skip.saturating_sub(*total);
        readings.push(reading);
    }
    Ok(readings)
}

pub async fn blame(cx: &Context, passage: &Passage) -> Result<Blamed> {
    let chosen = choose(cx, passage).await?.pop();
    let Chosen { file, ranges, stored } =
        chosen.ok_or_else(|| Code::InvalidArgument.because("give `file`"))?;
    let is_whole = matches!(&passage.extent, Extent::Lines { file, .. } if split_cell(file).1.is_none());
    if is_notebook(&file) && !is_whole {
        return Err(Code::InvalidArgument.because(
            "git knows a notebook by the lines of its JSON. Give `file` without a cell or a symbol",
        ));
    }
    let repository = Repository::of_file(cx, &file).await?;
    let blame = repository.blame(stored.as_ref().map(|(commit, _)| commit), ranges).await?;
    passage.extent.starts_within(Some(blame.file_lines))?;
    Ok(Blamed { file, blame })
}

/// `None` for any other file. A notebook that cannot be read by cell is read as it is stored, unless a cell is named.
async fn notebook_of(cx: &Context, extent: &Extent, chosen: &Chosen) -> Result<Option<Arc<Notebook>>> {
    if !is_notebook(&chosen.file) || !extent.is_in_cells() {
        return Ok(None);
    }
    if let Some((_, stored)) = &chosen.stored {
        let malformed = || {
            Code::FileUnreadable
                .because("it is no valid notebook at that revision. Give `startLine` to read its JSON")
        };
        cx.suppose_notebook(&chosen.file, stored.cells.as_ref().ok_or_else(malformed)?);
    } else {
        cx.basis().files.insert(chosen.file.clone());
    }
    match (cx.notebook(&chosen.file).await, extent) {
        (Err(error), Extent::Lines { file, .. })
            if error.code == Code::FileUnreadable && split_cell(file).1.is_none() =>
        {
            cx.add_gap(format!("This is its JSON, since the cells of {}.", error.message));
            Ok(None)
        }
        (read, _) => read.map(Some),
    }
}

async fn read_chosen(cx: &Context, extent: &Extent, chosen: Chosen, slice: Slice) -> Result<Reading> {
    let notebook = notebook_of(cx, extent, &chosen).await?;
    let Chosen { file, mut ranges, stored } = chosen;
    if let Some(notebook) = &notebook {
        ranges = extent.in_cells(notebook, ranges)?;
    }
    let request = Lines { file: file.clone(), ranges, slice };
    let comes_in_parts = request.is_for_one_line();
    let read = match (&notebook, &stored) {
        (Some(notebook), _) => FileLines { file_lines: None, ..request.of_text(&notebook.text) },
        (None, Some((_, stored))) => request.of_text(&stored.text),
        (None, None) => cx.ask(request).await?,
    };
    if stored.as_ref().is_some_and(|(_, stored)| stored.is_lossy) {
        cx.note().add("Bytes that are not UTF-8 are replaced.".into());
    }
    let numbers = |test: fn(&Line) -> bool| {
        let lines = read.lines.items.iter().filter(|line| test(line));
        let numbers: Vec<_> = lines
            .map(|line| match notebook.as_ref().map(|it| it.place_of(line.number)) {
                Some((cell, line)) => format!("{line} of cell {cell}"),
                None => (u64::from(line.number) + 1).to_string(),
            })
            .collect();
        (!numbers.is_empty()).then(|| some_of(numbers.iter()))
    };
    if let Some(numbers) = numbers(|line| line.is_cut).filter(|_| !comes_in_parts) {
        cx.note().add(format!("Long lines are cut: {numbers}. Ask for such a line alone to read all of it."));
    }
    if let Some(numbers) = numbers(|line| line.is_lossy) {
        cx.note().add(format!("Bytes that are not UTF-8 are replaced in these lines: {numbers}."));
    }
    Ok(Reading {
        spot: Spot::new(file, Default::default()),
        total: if comes_in_parts { read.lines.total.min(1) } else { read.lines.total },
        lines: read.lines,
        file_lines: read.file_lines,
        commit: stored.map(|(commit, _)| commit.id),
        notebook,
    })
}

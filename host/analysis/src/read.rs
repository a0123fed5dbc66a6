//! The text of a passage, and who last changed it.

use std::path::PathBuf;

use lsp::read::{Line, Lines};
use messages::git::Blame;
use protocol::slice::{Slice, Sliced};
use protocol::{Code, Result};

use crate::gaps::some_of;
use crate::git::Repository;
use crate::passage::{Chosen, choose};
use crate::{Context, Passage, Spot};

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
}

pub struct Blamed {
    pub file: PathBuf,
    pub blame: Blame,
}

/// One reading for each file. The slice is of all their lines together.
pub async fn read(cx: &Context, passage: &Passage, mut slice: Slice) -> Result<Vec<Reading>> {
    let mut readings = Vec::new();
    for chosen in choose(cx, passage).await? {
        let reading = read_chosen(cx, chosen, slice).await?;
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
    let repository = Repository::of_file(cx, &file).await?;
    let blame = repository.blame(stored.as_ref().map(|(commit, _)| commit), ranges).await?;
    passage.extent.starts_within(Some(blame.file_lines))?;
    Ok(Blamed { file, blame })
}

async fn read_chosen(cx: &Context, Chosen { file, ranges, stored }: Chosen, slice: Slice) -> Result<Reading> {
    let request = Lines { file: file.clone(), ranges, slice };
    let comes_in_parts = request.is_for_one_line();
    let read = match &stored {
        Some((_, stored)) => request.of_text(&stored.text),
        None => cx.ask(request).await?,
    };
    if stored.as_ref().is_some_and(|(_, stored)| stored.is_lossy) {
        cx.note().add("Bytes that are not UTF-8 are replaced.".into());
    }
    let numbers = |test: fn(&Line) -> bool| {
        let lines = read.lines.items.iter().filter(|line| test(line));
        let numbers: Vec<_> = lines.map(|line| u64::from(line.number) + 1).collect();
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
    })
}

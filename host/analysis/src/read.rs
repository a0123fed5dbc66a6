//! Lines of a file, by number or by the symbol that they declare.

use std::ops::Range;
use std::path::{Path, PathBuf};

use lsp::read::{Line, Lines};
use messages::names::FindMembers;
use protocol::slice::{Slice, Sliced};
use protocol::{Code, Result};

use crate::gaps::some_of;
use crate::{Context, Place, Relation, Spot, definitions};

pub struct Reading {
    /// The start of the file.
    pub spot: Spot,
    /// One long line comes in several parts.
    pub lines: Sliced<Line>,
    pub total: usize,
    /// How many lines the file has, if it was read to its end.
    pub file_lines: Option<u32>,
}

/// `first` and `last` start at 1. A `last` past the end means the end.
pub async fn read_lines(cx: &Context, file: &Path, first: u32, last: u32, slice: Slice) -> Result<Reading> {
    let invalid = |message| Err(Code::InvalidArgument.because(message));
    if last < first {
        return invalid(format!("`endLine` {last} comes before `startLine` {first}"));
    }
    let located = cx.locate(file).await?;
    if located.is_dir {
        return invalid(format!("{} is a directory. List it with get_repo_structure", file.display()));
    }
    let range = first.saturating_sub(1)..last;
    let reading = read(cx, located.path, vec![range], slice).await?;
    match reading.file_lines {
        Some(count) if first > count.max(1) => {
            invalid(format!("line {first} is past the end of {}, which has {count}", file.display()))
        }
        _ => Ok(reading),
    }
}

/// A symbol's whole declaration, with its overloads. A name that a file only uses is followed.
pub async fn read_symbol(cx: &Context, place: &Place, slice: Slice) -> Result<Reading> {
    let (file, ranges) = lines_of(cx, place).await?;
    read(cx, file, ranges, slice).await
}

async fn lines_of(cx: &Context, place: &Place) -> Result<(PathBuf, Vec<Range<u32>>)> {
    let target = cx.target(place).await?;
    let declared_at = async |spot: &Spot| {
        let mut declared = cx.declarations_of(&cx.server(&target.language, &spot.file), &spot.file).await?;
        if !declared.iter().any(|declaration| declaration.position == spot.position) {
            let name = target.name.clone().unwrap_or_default();
            declared = cx.inspect(&FindMembers { files: vec![spot.file.to_path_buf()], name }).await?;
            declared.retain(|member| member.position == spot.position);
        }
        let own = declared.iter().find(|declaration| declaration.position == spot.position);
        let same = declared.iter().filter(|other| {
            own.is_some_and(|own| (&own.name, &own.containers) == (&other.name, &other.containers))
        });
        let lines = same.map(|found| {
            let Range { start, end } = found.extent;
            start.line..end.line.saturating_add(u32::from(end.character > 0 || end.line == start.line))
        });
        Result::<Vec<_>>::Ok(lines.collect())
    };
    let (mut spot, mut ranges) = (target.spot.clone(), declared_at(&target.spot).await?);
    // Without a server, a name alone stands for its namesakes in every file.
    if ranges.is_empty() || (place.file.is_none() && cx.no_server(&target.language).is_some()) {
        let mut spots = definitions(cx, &target, Relation::Definition).await?;
        if spots.iter().any(|spot| spot.file != spots[0].file) {
            let name = target.name.clone().unwrap_or_default();
            let candidates: Vec<_> = spots.into_iter().map(|spot| (name.clone(), spot)).collect();
            return Err(cx.ambiguous(&format!("`{name}`"), &candidates));
        }
        spot = spots.pop().ok_or_else(|| {
            Code::SymbolNotFound.because(format!(
                "no declaration is found for the name at {}. Give `startLine` and `endLine` instead",
                cx.describe(&target.spot)
            ))
        })?;
        ranges = declared_at(&spot).await?;
    }
    if ranges.is_empty() {
        cx.note().add("The symbol is local, and only the line that names it is shown.".into());
        ranges.push(spot.position.line..spot.position.line.saturating_add(1));
    }
    Ok((spot.file.to_path_buf(), ranges))
}

async fn read(cx: &Context, file: PathBuf, ranges: Vec<Range<u32>>, slice: Slice) -> Result<Reading> {
    let request = Lines { file: file.clone(), ranges, slice };
    let comes_in_parts = request.is_for_one_line();
    let read = cx.ask(request).await?;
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
    })
}

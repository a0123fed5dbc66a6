//! How the searches show what they found.

use analysis::{Files, SearchResult, Spot};
use messages::search::{Hit, Hits};

use crate::tools::prelude::*;

/// Escapes can make a line six times as long. A hit with all its context must still fit a page.
const MAX_LINE_BYTES: usize = 220;
const MAX_CAPTURE_BYTES: usize = 40;
pub const MAX_CONTEXT: u32 = 8;

/// `noun` is what one hit is called. With no paging, only the counts are given.
pub async fn answer(
    cx: &Context,
    files: &Files,
    paging: Option<&Paging>,
    result: SearchResult<Hits>,
    noun: &str,
) -> Result<Answer> {
    let SearchResult { found, separate_projects } = result;
    let searched = found.files_searched.max(found.files_with_hits);
    let status = files.status(cx, "Searched", searched).await?;
    let mut fields = json!({
        "locations": [],
        "total": found.hits.total,
        "files": found.files_with_hits,
        "filesSearched": found.files_searched,
        "binaryFiles": found.binary_files,
        "cursor": null,
    });
    let mut body = Shown::default();
    if let Some(paging) = paging {
        let hits = &found.hits.items;
        let spots = Vec::from_iter(hits.iter().map(|hit| Spot::new(hit.file.as_path(), hit.range.start)));
        let own_lines = hits.iter().zip(&spots).map(|(hit, spot)| row(cx, hit, spot)).collect();
        let rows = Row::in_functions(own_lines, cx.enclosing_names(&spots).await).enumerate();
        let rows = rows.map(|(index, row)| {
            let hit = &hits[index];
            let cell_of = |hit: &Hit| cx.line_number(&hit.file, hit.range.start.line).0;
            let is_beside = |other: &&Hit| other.file == hit.file && cell_of(other) == cell_of(hit);
            let neighbour = |index: Option<usize>| hits.get(index?).filter(is_beside);
            with_context(cx, row, hit, neighbour(index.checked_sub(1)), neighbour(Some(index + 1)))
        });
        let page = paging.window_of(cx, &found.hits)?.fill(cx, rows);
        (body, fields["locations"], fields["cursor"]) = (page.text, page.values.into(), page.cursor.into());
    }
    let summary = shown!(
        "{} in {} of {}{}",
        count(found.hits.total, noun),
        found.files_with_hits,
        count(searched, "file"),
        leaving_out(separate_projects)
    );
    Ok(Answer::new(status, summary, body, fields))
}

fn shown(text: &str) -> Shown {
    Shown::line(text).clipped(MAX_LINE_BYTES)
}

fn row(cx: &Context, hit: &Hit, spot: &Spot) -> Row {
    let has_context = !hit.before.is_empty() || !hit.after.is_empty();
    let text = shown(if has_context { hit.text.trim_end() } else { hit.text.trim() });
    let (mut fields, mut title) = (json!({"text": text}), text);
    if let Some(capture) = &hit.capture {
        let capture = Shown::line(capture).clipped(MAX_CAPTURE_BYTES);
        let end = hit.range.end;
        // A node that ends with its line break ends on that line.
        let end_line = (end.line + u32::from(end.character > 0)).max(hit.range.start.line + 1);
        let has_more_lines = end_line > hit.range.start.line + 1;
        let (_, end_line) = cx.line_number(&hit.file, end_line - 1);
        let extent = if has_more_lines { shown!(" to {}", end_line) } else { "".into() };
        title = shown!("@{}{}: {}", capture, extent, title);
        (fields["capture"], fields["endLine"]) = (json!(capture), end_line.into());
    }
    Row::at(cx, spot, title, fields)
}

/// The text shows each line once, where the contexts of neighbours overlap.
fn with_context(cx: &Context, mut row: Row, hit: &Hit, previous: Option<&Hit>, next: Option<&Hit>) -> Row {
    let [before, after] =
        [&hit.before, &hit.after].map(|lines| Vec::from_iter(lines.iter().map(|it| shown(it))));
    if !before.is_empty() || !after.is_empty() {
        (row.value["before"], row.value["after"]) = (json!(before), json!(after));
    }
    let line_of = |hit: &Hit| cx.line_number(&hit.file, hit.range.start.line).1 as usize;
    let from = previous.map_or(0, |previous| line_of(previous) + previous.after.len() + 1);
    let above = (line_of(hit) - before.len()..).zip(&before).filter(|(line, _)| *line >= from);
    let below =
        (line_of(hit) + 1..).zip(&after).filter(|(line, _)| next.is_none_or(|next| *line < line_of(next)));
    let above = above.map(|(line, text)| shown!("  {}- {}", line, text));
    let below = below.map(|(line, text)| shown!("  {}- {}", line, text));
    row.text = Shown::join(above.chain([row.text]).chain(below), "\n");
    row
}

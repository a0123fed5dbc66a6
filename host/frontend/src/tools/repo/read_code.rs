use analysis::{Line, Reading, Spot};
use protocol::slice::Sliced;

use crate::tools::git::git_rows;
use crate::tools::plumbing::page::digest;
use crate::tools::plumbing::part::Part;
use crate::tools::prelude::*;

/// Escapes can make a line six times as long, and it must still fit a page.
const MAX_LINE_BYTES: usize = 4000;

#[derive(Deserialize, JsonSchema)]
pub struct ReadCode {
    #[serde(flatten)]
    part: Part,
    /// Several at once; each may be file:name.
    symbols: Option<Vec<String>>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ReadCode {
    const NAME: &'static str = "read_code";
    const DESCRIPTION: &'static str = "Numbered lines of any text file, or the body of a symbol (name or \
        Class.name), on disk or at a git `revision`.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let passage = self.part.passage(self.symbols.unwrap_or_default())?;
        let readings = analysis::read(cx, &passage, self.paging.slice()?).await?;
        let label = |spot: &Spot| {
            shown!("{}{}", cx.label(&spot.file), if cx.location(spot).external { " (external)" } else { "" })
        };
        let row = |&(reading, line): &(&Reading, &Line)| {
            let place = reading.notebook.as_ref().map(|notebook| notebook.place_of(line.number));
            let number = place.map_or(u64::from(line.number) + 1, |(_, line)| line.into());
            let text = Shown::line(format!("{}{}", line.text, if line.is_cut { "…" } else { "" }));
            let numbered = shown!("{}|{}", number, text.clone().clipped(MAX_LINE_BYTES));
            let mut row = Row::bare(numbered, json!({"line": number, "text": text}));
            if readings.len() > 1 {
                (row.heading, row.value["file"]) = (label(&reading.spot), json!(cx.show(&reading.spot.file)));
            }
            if let Some((cell, _)) = place {
                row.heading = Shown::line(analysis::with_cell(cx.label(&reading.spot.file), Some(cell)));
                row.value["cell"] = cell.into();
            }
            row
        };
        let lines = Sliced {
            items: readings.iter().flat_map(|it| it.lines.items.iter().map(move |line| (it, line))).collect(),
            total: readings.iter().map(|reading| reading.lines.total).sum(),
            digest: digest(Vec::from_iter(readings.iter().map(|reading| reading.lines.digest))).into(),
        };
        let page = self.paging.window_of(cx, &lines)?.fill(cx, lines.items.iter().map(row));
        let total = readings.iter().map(|reading| reading.total).sum();
        let mut fields = json!({"lines": page.values, "total": total, "cursor": page.cursor});
        let source = match &readings[..] {
            [Reading { spot, file_lines, .. }] => {
                let location = cx.location(spot);
                (fields["file"], fields["external"]) = (json!(location.file), location.external.into());
                fields["fileLines"] = json!(file_lines);
                shown!(
                    "{}{}",
                    file_lines.map(|lines| shown!("{} in ", lines)).unwrap_or_default(),
                    label(spot)
                )
            }
            _ => count(readings.len(), "file"),
        };
        let covered = match readings.iter().find_map(|reading| reading.commit.as_deref()) {
            Some(id) => {
                fields["commit"] = json!(git_rows::name(id));
                shown!("Read from commit {}", git_rows::short(id))
            }
            None => "Read from disk".into(),
        };
        let summary = shown!("{} of {}", count(total, "line"), source);
        Ok(Answer::new(Status::complete(Covered::one(covered)), summary, page.text, fields))
    }
}

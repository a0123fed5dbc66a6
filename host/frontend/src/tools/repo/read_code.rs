use analysis::{Line, Place};

use crate::tools::prelude::*;

/// Escapes can make a line six times as long, and it must still fit a page.
const MAX_LINE_BYTES: usize = 4000;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReadCode {
    file: Option<PathBuf>,
    #[schemars(range(min = 1))]
    start_line: Option<u32>,
    #[schemars(range(min = 1))]
    end_line: Option<u32>,
    symbol: Option<String>,
    /// An ambiguous symbol's error offers it.
    #[schemars(range(min = 1), extend("unlisted" = true))]
    column: Option<u32>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ReadCode {
    const NAME: &'static str = "read_code";
    const DESCRIPTION: &'static str =
        "Numbered lines of any text file, or the body of a symbol (name or Class.name).";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let slice = self.paging.slice()?;
        let reading = match (self.file, self.symbol, self.start_line, self.end_line) {
            (Some(file), None, first, last) => {
                analysis::read_lines(cx, &file, first.unwrap_or(1), last.unwrap_or(u32::MAX), slice).await?
            }
            (file, symbol @ Some(_), line, None) => {
                analysis::read_symbol(cx, &Place { file, line, column: self.column, symbol }, slice).await?
            }
            (_, Some(_), ..) => {
                return Err(Code::InvalidArgument.because("give `symbol` or `endLine`, not both"));
            }
            (None, None, ..) => return Err(Code::InvalidArgument.because("give `file`, `symbol`, or both")),
        };
        let row = |line: &Line| {
            let number = u64::from(line.number) + 1;
            let text = Shown::line(format!("{}{}", line.text, if line.is_cut { "…" } else { "" }));
            Row {
                heading: Shown::default(),
                text: shown!("{}|{}", number, text.clone().clipped(MAX_LINE_BYTES)),
                value: json!({"line": number, "text": text}),
            }
        };
        let page = self.paging.window_of(cx, &reading.lines)?.fill(cx, reading.lines.items.iter().map(row));
        let location = cx.location(&reading.spot);
        let summary = shown!(
            "{} of {}{}{}",
            count(reading.total, "line"),
            reading.file_lines.map(|lines| shown!("{} in ", lines)).unwrap_or_default(),
            cx.label(&reading.spot.file),
            if location.external { " (external)" } else { "" }
        );
        let fields = json!({
            "file": location.file,
            "external": location.external,
            "lines": page.values,
            "total": reading.total,
            "fileLines": reading.file_lines,
            "cursor": page.cursor,
        });
        let status = Status::complete(Covered::one("Read from disk"));
        Ok(Answer::new(status, summary, page.text, fields))
    }
}

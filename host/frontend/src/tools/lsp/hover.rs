use crate::tools::prelude::*;

/// A longer line is split, so that any line fits on a page.
const MAX_LINE_CHARS: usize = 1000;

#[derive(Deserialize, JsonSchema)]
pub struct Hover {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for Hover {
    const NAME: &'static str = "lsp_hover";
    const DESCRIPTION: &'static str = "A symbol's inferred type, signature and documentation.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let target = self.place.target(cx).await?;
        let contents = analysis::hover(cx, &target).await?;
        let pieces: Vec<_> = contents.as_str().split_inclusive('\n').flat_map(pieces).collect();
        let window = self.paging.window(cx, &pieces)?;
        let row = |piece: &String| Row::bare(Shown::line(piece.trim_end()), json!(piece));
        let rows = window.items.iter().map(row);
        let page = window.fill(cx, rows);
        let contents: String = page.values.iter().filter_map(|piece| piece.as_str()).collect();
        let summary = shown!("Type and documentation of {}", subject(cx, &target));
        let status = Status::complete(Covered::one("Asked the language server"));
        Ok(Answer::new(status, summary, page.text, json!({"contents": contents, "cursor": page.cursor})))
    }
}

fn pieces(line: &str) -> Vec<String> {
    line.chars().collect::<Vec<_>>().chunks(MAX_LINE_CHARS).map(String::from_iter).collect()
}

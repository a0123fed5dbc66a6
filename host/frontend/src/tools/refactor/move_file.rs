use messages::refile::Tie;

use super::applying::Applying;
use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MoveFile {
    file: PathBuf,
    target_file: PathBuf,
    #[serde(flatten)]
    applying: Applying,
}

impl Tool for MoveFile {
    const NAME: &'static str = "refactor_move_file";
    const DESCRIPTION: &'static str = "Move or rename a file or directory, with its imports.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let moved = analysis::move_file(cx, &self.file, &self.target_file).await?;
        let mut left = Vec::from_iter(moved.left);
        left.sort_by_key(|(_, tie)| *tie == Tie::Prose);
        let (spots, ties): (Vec<_>, Vec<_>) = left.into_iter().unzip();
        let row = |(mut row, tie): (Row, Tie)| {
            row.value["reason"] = json!(tie);
            if tie == Tie::Prose {
                return row.under("Left in a comment or document in");
            }
            row.text += shown!(" [{}]", word(tie));
            row.under("Left unresolved in")
        };
        let left = Row::quoting(cx, &spots).await?.into_iter().zip(ties).map(row).collect();
        let note =
            if moved.is_partly_checked { " (Python's types are checked only once it has moved)" } else { "" };
        let what = shown!("Move {} to {}{}", cx.label(&moved.from), cx.label(&moved.to), note);
        self.applying.conclude(cx, what, moved.preview, left).await
    }
}

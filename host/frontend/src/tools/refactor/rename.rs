use super::applying::{Applying, left_rows};
use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RefactorRename {
    #[serde(flatten)]
    place: Place,
    new_name: String,
    #[serde(flatten)]
    applying: Applying,
}

impl Tool for RefactorRename {
    const NAME: &'static str = "refactor_rename";
    const DESCRIPTION: &'static str = "Renames a symbol everywhere. Every refactor tool previews a diff with its new \
        errors; `apply` with that `digest` writes it if the user allows writes, and `force` does so despite gaps or errors.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let new_name = self.new_name.trim();
        let rename = analysis::rename(cx, &self.place.target(cx).await?, new_name).await?;
        let left = left_rows(cx, rename.left, rename.mentions).await?;
        let what = shown!("Rename `{}` to `{}`", Shown::line(&rename.old_name), Shown::line(new_name));
        let answer = self.applying.conclude(cx, what, rename.preview, left).await?;
        Ok(answer.with_field("doubts", json!(rename.ledger.doubts())))
    }
}

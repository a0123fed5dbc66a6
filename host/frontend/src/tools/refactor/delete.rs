use super::applying::{Applying, left_rows};
use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
pub struct Delete {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    applying: Applying,
}

impl Tool for Delete {
    const NAME: &'static str = "refactor_delete";
    const DESCRIPTION: &'static str = "Delete an unused symbol.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        if self.place.whole_file().is_some() {
            return Err(
                Code::InvalidArgument.because("this deletes a symbol, and no file. Give `symbol` or `line`")
            );
        }
        let deletion = analysis::delete(cx, &self.place.target(cx).await?).await?;
        let left = left_rows(cx, deletion.left, deletion.mentions).await?;
        let what = shown!("Delete `{}`", Shown::line(&deletion.name));
        self.applying.conclude(cx, what, deletion.preview, left).await
    }
}

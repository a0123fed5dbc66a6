use super::applying::Applying;
use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
pub struct InlineVariable {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    applying: Applying,
}

impl Tool for InlineVariable {
    const NAME: &'static str = "refactor_inline_variable";
    const DESCRIPTION: &'static str = "Replace a variable with its value.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let (preview, target, reads) = analysis::inline_variable(cx, self.place.into()).await?;
        let what = shown!("Inline {} at {}", subject(cx, &target), count(reads, "place"));
        self.applying.conclude(cx, what, preview, Vec::new()).await
    }
}

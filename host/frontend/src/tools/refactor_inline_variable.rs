use analysis::Context;
use protocol::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::answer::count;
use super::place::{Place, subject};
use super::refactoring::Applying;
use super::{Answer, Tool, Toolset};

#[derive(Deserialize, JsonSchema)]
pub struct InlineVariable {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    applying: Applying,
}

impl Tool for InlineVariable {
    const NAME: &'static str = "refactor_inline_variable";
    const TOOLSET: Toolset = Toolset::Refactor;
    const DESCRIPTION: &'static str = "Replace a variable with its value.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let (preview, target, reads) = analysis::inline_variable(cx, self.place.into()).await?;
        let what = shown!("Inline {} at {}", subject(cx, &target), count(reads, "place"));
        self.applying.conclude(cx, what, preview, Vec::new()).await
    }
}

use super::applying::Applying;
use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MoveToFile {
    #[serde(flatten)]
    place: Place,
    target_file: PathBuf,
    #[serde(flatten)]
    applying: Applying,
}

impl Tool for MoveToFile {
    const NAME: &'static str = "refactor_move_to_file";
    const DESCRIPTION: &'static str = "Move a top-level declaration and update imports.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let target = self.place.target(cx).await?;
        let (preview, notes) = analysis::move_to_file(cx, &target, &self.target_file).await?;
        let mut what = shown!("Move {} to {}", subject(cx, &target), Shown::line(self.target_file.display()));
        if !notes.is_empty() {
            what += shown!(" ({})", Shown::line(notes.join("; ")));
        }
        self.applying.conclude(cx, what, preview, Vec::new()).await
    }
}

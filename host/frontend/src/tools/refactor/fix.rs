use super::applying::Applying;
use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
pub struct Fix {
    file: PathBuf,
    #[schemars(range(min = 1))]
    line: Option<u32>,
    /// Its title.
    fix: Option<String>,
    #[serde(flatten)]
    applying: Applying,
}

impl Tool for Fix {
    const NAME: &'static str = "refactor_fix";
    const DESCRIPTION: &'static str = "A diagnostic's quick fix. Without `line`, organize imports.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let (title, preview) = match (self.line, &self.fix) {
            (Some(line), title) => analysis::fix(cx, &self.file, line, title.as_deref()).await?,
            (None, None) => analysis::organize_imports(cx, &self.file).await?,
            (None, Some(_)) => {
                return Err(Code::InvalidArgument.because("`fix` needs the `line` of its diagnostic"));
            }
        };
        self.applying.conclude(cx, title, preview, Vec::new()).await
    }
}

use messages::reshape::Statements;

use super::applying::Applying;
use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExtractFunction {
    file: PathBuf,
    #[schemars(range(min = 1))]
    start_line: u32,
    #[schemars(range(min = 1))]
    end_line: u32,
    name: String,
    #[serde(flatten)]
    applying: Applying,
}

impl Tool for ExtractFunction {
    const NAME: &'static str = "refactor_extract_function";
    const DESCRIPTION: &'static str = "Turn whole statements into a function (TS, JS, Python).";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let Self { file, start_line, end_line, name, applying } = self;
        if end_line < start_line {
            return Err(Code::InvalidArgument.because("`endLine` is before `startLine`"));
        }
        let name = name.trim().to_owned();
        let statements =
            Statements { file, lines: [start_line, end_line], name: name.clone(), evidence: Vec::new() };
        let (preview, form) = analysis::extract_function(cx, statements, applying.is_forced()).await?;
        let what = shown!(
            "Extract lines {}-{} as {} `{}`",
            start_line,
            end_line,
            Shown::line(form),
            Shown::line(name)
        );
        applying.conclude(cx, what, preview, Vec::new()).await
    }
}

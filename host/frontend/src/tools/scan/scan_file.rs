use analysis::Scan;
use messages::scan::{ScanOptions, ScanText};

use super::findings;
use super::findings::Strictness;
use crate::tools::prelude::*;

/// Text of unknown origin is judged as prose that an agent would read.
const DEFAULT_NAME: &str = "input.md";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScanFile {
    file: Option<PathBuf>,
    /// Scanned instead, as if it were `file`.
    content: Option<String>,
    use_guard_model: Option<bool>,
    #[serde(flatten)]
    strictness: Strictness,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ScanFile {
    const NAME: &'static str = "scan_file_for_threats";
    const DESCRIPTION: &'static str = "The gate's scan of one file or string.";

    fn needs_root(arguments: &Arguments) -> bool {
        !arguments.contains_key("content")
    }

    async fn run(self, cx: &Context) -> Result<Answer> {
        let Strictness { mode, sensitivity } = self.strictness;
        let use_guard_model = self.use_guard_model;
        let scan = match (self.content, self.file) {
            (Some(text), file) => {
                let path = file.map_or(DEFAULT_NAME.into(), |file| cx.show(&file).to_string());
                Scan::Text(ScanText { text, path, mode, sensitivity, use_guard_model })
            }
            (None, Some(path)) => Scan::File {
                path,
                options: ScanOptions { mode, sensitivity, use_guard_model, ..ScanOptions::default() },
            },
            (None, None) => return Err(Code::InvalidArgument.because("give `file`, `content` or both")),
        };
        findings::answer(cx, &self.paging, &analysis::scan_discreetly(cx, scan).await?)
    }
}

use analysis::Scan;
use messages::scan::{Head, ScanOptions};

use super::findings;
use super::findings::Strictness;
use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScanRepo {
    path: Option<PathBuf>,
    /// Judge only what was added since this revision; HEAD for uncommitted work.
    base: Option<String>,
    head: Option<String>,
    exclude_patterns: Option<Vec<String>>,
    use_guard_model: Option<bool>,
    #[serde(flatten)]
    strictness: Strictness,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ScanRepo {
    const NAME: &'static str = "scan_repo_for_threats";
    const DESCRIPTION: &'static str = "The gate. Whether a repository or change is safe to work in: what runs on open or install, \
        prompt injection, hidden text, secrets, unsafe workflows and links. Call it first on unvetted code.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let options = ScanOptions {
            base: self.base,
            head: self.head.map(Head::Revision).unwrap_or_default(),
            exclude: self.exclude_patterns.unwrap_or_default(),
            mode: self.strictness.mode,
            sensitivity: self.strictness.sensitivity,
            use_guard_model: self.use_guard_model,
            ..ScanOptions::default()
        };
        let path = self.path.unwrap_or_else(|| ".".into());
        findings::answer(
            cx,
            &self.paging,
            &analysis::scan_discreetly(cx, Scan::Directory { path, options, diagnostics: false }).await?,
        )
    }
}

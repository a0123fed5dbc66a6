use analysis::{Files, Wanted};

use super::hits;
use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
pub struct SearchSyntax {
    /// functions, classes, imports, calls, or a query such as (decorator) @d.
    query: String,
    language: Option<String>,
    glob: Option<Vec<String>>,
    path: Option<PathBuf>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for SearchSyntax {
    const NAME: &'static str = "search_syntax";
    const DESCRIPTION: &'static str = "Finds code by its shape, with tree-sitter.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let files = Files { path: self.path, globs: self.glob.unwrap_or_default(), include_ignored: false };
        let wanted = Wanted { slice: self.paging.slice()?, context: 0 };
        let found = analysis::search_syntax(cx, &files, self.query, self.language, wanted).await?;
        hits::answer(cx, &files, Some(&self.paging), found, "capture").await
    }
}

use analysis::{Files, Wanted};
use messages::search::Pattern;

use crate::tools::prelude::*;
use crate::tools::repo::hits;

#[derive(Deserialize, JsonSchema)]
pub struct CountTextMatches {
    symbol: String,
}

impl Tool for CountTextMatches {
    const NAME: &'static str = "lsp_count_text_matches";
    const DESCRIPTION: &'static str = "Counts a name's whole-word matches, unverified.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let pattern = Pattern { text: self.symbol, whole_word: true, ..Pattern::default() };
        let files = Files::default();
        let found = analysis::search_text(cx, &files, pattern, true, Wanted::default()).await?;
        hits::answer(cx, &files, None, found, "match").await
    }
}

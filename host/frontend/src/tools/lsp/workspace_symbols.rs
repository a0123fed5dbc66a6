use analysis::Ranked;

use crate::tools::plumbing::symbol_rows::{list, shown, symbol_row};
use crate::tools::prelude::*;

/// The best come first, so a longer page would seldom help.
const DEFAULT_SYMBOLS: usize = 20;

#[derive(Deserialize, JsonSchema)]
pub struct WorkspaceSymbols {
    /// Part of a name, Class.part, or words such as `normalize url`.
    query: String,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for WorkspaceSymbols {
    const NAME: &'static str = "lsp_workspace_symbols";
    const DESCRIPTION: &'static str = "Finds declarations anywhere in the workspace by the words of their names, then paths and doc comments. Best first.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let symbols = analysis::workspace_symbols(cx, &self.query).await?;
        let status = cx.declarations_status(symbols.len()).await?;
        let window = self.paging.window(cx, &symbols)?.best(DEFAULT_SYMBOLS);
        let mut answer = list(cx, status, symbols.len(), window, |Ranked { symbol, doc, .. }| {
            let mut row = symbol_row(cx, symbol, &symbol.qualified_name());
            if let Some(doc) = doc.as_deref().map(shown) {
                row.text += shown!(": {}", doc);
                row.value["doc"] = json!(doc);
            }
            row
        });
        if !symbols.iter().any(|found| found.has_every_word) {
            answer.body += "No declaration has every word in its name, path or doc comment. Give fewer words, or use search_text.";
        }
        Ok(answer)
    }
}

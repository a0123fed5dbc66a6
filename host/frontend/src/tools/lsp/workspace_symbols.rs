use crate::tools::plumbing::symbol_rows::{list, symbol_row};
use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
pub struct WorkspaceSymbols {
    /// Part of a name, in any letter case; `Class.part` narrows it.
    query: String,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for WorkspaceSymbols {
    const NAME: &'static str = "lsp_workspace_symbols";
    const DESCRIPTION: &'static str =
        "Finds declarations anywhere in the workspace by part of their name, exact matches first.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let symbols = analysis::workspace_symbols(cx, &self.query).await?;
        let status = cx.declarations_status(symbols.len()).await?;
        let mut answer = list(cx, status, &self.paging, &symbols, |symbol| {
            symbol_row(cx, symbol, &symbol.qualified_name())
        })?;
        if symbols.is_empty() {
            answer.body += "`query` is part of one declared name. search_text finds any other text.";
        }
        Ok(answer)
    }
}

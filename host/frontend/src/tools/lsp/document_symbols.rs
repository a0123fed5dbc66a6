use analysis::Symbol;

use crate::tools::plumbing::symbol_rows::{list, symbol_row};
use crate::tools::prelude::*;

const MAX_INDENT: usize = 12;

#[derive(Deserialize, JsonSchema)]
pub struct DocumentSymbols {
    file: PathBuf,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for DocumentSymbols {
    const NAME: &'static str = "lsp_document_symbols";
    const DESCRIPTION: &'static str =
        "A file's outline: its classes, functions and members, with their lines.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let symbols = analysis::document_symbols(cx, &self.file).await?;
        let row = |symbol: &Symbol| {
            let mut row = symbol_row(cx, symbol, &symbol.name);
            row.text = shown!("{}{}", indent(symbol.containers.len().min(MAX_INDENT)), row.text);
            row.value["endLine"] = symbol.extent.end.line.saturating_add(1).into();
            row
        };
        list(cx, Status::complete(Covered::one("Outlined the whole file")), &self.paging, &symbols, row)
    }
}

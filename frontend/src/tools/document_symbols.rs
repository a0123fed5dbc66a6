use std::path::PathBuf;

use analysis::{Context, Symbol};
use protocol::{Result, Shown};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::answer::count;
use super::page::{Paging, Row};
use super::{Answer, Tool, Toolset};

const MAX_NAME_BYTES: usize = 300;
const MAX_INDENT: usize = 12;

#[derive(Deserialize, JsonSchema)]
pub struct DocumentSymbols {
    file: PathBuf,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for DocumentSymbols {
    const NAME: &'static str = "lsp_document_symbols";
    const TOOLSET: Toolset = Toolset::Lsp;
    const DESCRIPTION: &'static str =
        "A file's outline: its classes, functions and members, with their lines.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let symbols = analysis::document_symbols(cx, &self.file).await?;
        let row = |symbol: &Symbol| {
            let mut row = symbol_row(cx, symbol, &symbol.name);
            row.text.insert_str(0, &"  ".repeat(symbol.containers.len().min(MAX_INDENT)));
            row.value["endLine"] = symbol.extent.end.line.saturating_add(1).into();
            row
        };
        list(cx, &self.paging, &symbols, row)
    }
}

pub fn symbol_row(cx: &Context, symbol: &Symbol, title: &str) -> Row {
    let shown = |text: &str| Shown::line(text).clipped(MAX_NAME_BYTES);
    let mut fields = json!({"name": shown(&symbol.name), "kind": symbol.kind});
    if !symbol.containers.is_empty() {
        fields["container"] = json!(shown(&symbol.containers.join(".")));
    }
    Row::at(cx, &symbol.spot, format!("{} {}", symbol.kind, shown(title)), fields)
}

pub fn list(
    cx: &Context,
    paging: &Paging,
    symbols: &[Symbol],
    row: impl Fn(&Symbol) -> Row,
) -> Result<Answer> {
    let window = paging.window(cx, symbols)?;
    let rows = window.items.iter().map(row);
    let page = window.fill(cx, rows);
    let fields = json!({"symbols": page.values, "total": symbols.len(), "precision": cx.precision(), "cursor": page.cursor});
    Ok(Answer::new(count(symbols.len(), "symbol"), page.text, fields))
}

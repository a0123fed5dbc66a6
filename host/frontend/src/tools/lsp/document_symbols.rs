use analysis::Outlined;

use crate::tools::plumbing::symbol_rows::{list, shown, symbol_row};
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
        "A file's outline: its classes, functions and members, with their signatures and line ranges.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let symbols = analysis::document_symbols(cx, &self.file).await?;
        // The ends of the symbols around the present one.
        let mut open = Vec::new();
        let nest = |outlined: Outlined| {
            let extent = &outlined.symbol.extent;
            while open.pop_if(|end| *end <= extent.start).is_some() {}
            open.push(extent.end);
            (open.len().min(MAX_INDENT) - 1, outlined)
        };
        let symbols = Vec::from_iter(symbols.into_iter().map(nest));
        let row = |(depth, Outlined { symbol, signature }): &(usize, Outlined)| {
            let mut row = symbol_row(cx, symbol, &symbol.name);
            let [first, last] = [symbol.extent.start, symbol.extent.end]
                .map(|at| cx.line_number(&symbol.spot.file, at.line).1);
            let lines = if first == last { shown!("{}", first) } else { shown!("{}-{}", first, last) };
            let title = match (signature, symbol.name.strip_suffix(" callback")) {
                (Some(signature), _) => shown(signature),
                (None, Some(call)) => shown(call),
                (None, None) => shown!("{} {}", shown(&symbol.kind), shown(&symbol.name)),
            };
            row.text = shown!("{}{} {}", indent(*depth), lines, title);
            (row.value["startLine"], row.value["endLine"]) = (first.into(), last.into());
            row.value["signature"] = json!(signature.as_deref().map(shown));
            row
        };
        let status = Status::complete(Covered::one("Outlined the whole file"));
        Ok(list(cx, status, symbols.len(), self.paging.window(cx, &symbols)?, row))
    }
}

//! The declarations of a document, and those of the workspace.

use analysis::Symbol;
use protocol::Result;
use serde_json::{Value, json};

use super::columns::Range;
use super::job::Job;
use super::markdown::line;
use super::navigation::{Location, locations};

/// The best come first, and an editor asks again as its user narrows the query.
const MAX_WORKSPACE_SYMBOLS: usize = 1000;
/// Deeper declarations are listed at this depth, since an editor's JSON parser has its limits.
const MAX_DEPTH: usize = 32;
/// In the order of LSP's numbers, which start at 1.
const KINDS: &str = "file module namespace package class method property field constructor enum interface \
    function variable constant string number boolean array object key null enummember struct event operator \
    typeparameter";

pub fn kind_number(kind: &str) -> usize {
    let number = |kind| KINDS.split(' ').position(|known| known == kind);
    number(kind).or(number("variable")).map_or(1, |index| index + 1)
}

pub async fn in_document(job: &Job<'_>) -> Result<Vec<Value>> {
    let outline = analysis::document_symbols(job.cx, &job.source().await?.file).await?;
    let symbols = Vec::from_iter(outline.iter().map(|outlined| &outlined.symbol));
    if !job.editor.client.can("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport") {
        return flat(job, &symbols).await;
    }
    let names = job.cx.name_ranges(&Vec::from_iter(symbols.iter().map(|it| it.spot.clone()))).await?;
    // The declarations around the present one, each with its children so far. The first stands for the file.
    let mut around: Vec<(Option<&Symbol>, Value)> = vec![(None, json!({"children": []}))];
    for (outlined, name) in outline.iter().zip(names) {
        let symbol = &outlined.symbol;
        let holds = |outer: &Symbol| {
            outer.extent.contains(&name.start) && outer.containers.len() < symbol.containers.len()
        };
        while around.len() > MAX_DEPTH || around.last().is_some_and(|(outer, _)| !outer.is_none_or(holds)) {
            close_innermost(&mut around);
        }
        // An editor refuses a name that lies outside its declaration.
        let range =
            Range { start: symbol.extent.start.min(name.start), end: symbol.extent.end.max(name.end) };
        let mut entry = json!({
            "name": line(&symbol.name),
            "kind": kind_number(&symbol.kind),
            "range": range,
            "selectionRange": Range::from(name),
            "children": [],
        });
        if let Some(signature) = &outlined.signature {
            entry["detail"] = line(signature).into();
        }
        around.push((Some(symbol), entry));
    }
    while around.len() > 1 {
        close_innermost(&mut around);
    }
    Ok(around[0].1["children"].as_array_mut().map(std::mem::take).unwrap_or_default())
}

fn close_innermost(around: &mut Vec<(Option<&Symbol>, Value)>) {
    let inner = around.pop().map(|(_, entry)| entry);
    if let Some(children) = around.last_mut().and_then(|(_, outer)| outer["children"].as_array_mut()) {
        children.extend(inner);
    }
}

pub async fn in_workspace(job: &Job<'_>) -> Result<Vec<Value>> {
    let query: String = job.param("/query")?;
    // A picker opens with no query, and `Cart.` is on the way to `Cart.add`.
    let query = query.trim().trim_end_matches(['.', ':']);
    if query.is_empty() {
        return Ok(Vec::new());
    }
    let found = analysis::workspace_symbols(job.cx, query).await?;
    if found.len() > MAX_WORKSPACE_SYMBOLS {
        job.cx.add_gap(format!(
            "Only the best {MAX_WORKSPACE_SYMBOLS} symbols are listed. Type more of the name."
        ));
    }
    flat(job, &Vec::from_iter(found.iter().take(MAX_WORKSPACE_SYMBOLS).map(|it| &it.symbol))).await
}

async fn flat(job: &Job<'_>, symbols: &[&Symbol]) -> Result<Vec<Value>> {
    let places = locations(job, &Vec::from_iter(symbols.iter().map(|symbol| symbol.spot.clone()))).await?;
    let entry = |(symbol, location): (&&Symbol, Location)| {
        json!({
            "name": line(&symbol.name),
            "kind": kind_number(&symbol.kind),
            "containerName": line(&symbol.containers.join(".")),
            "location": location,
        })
    };
    Ok(symbols.iter().zip(places).map(entry).collect())
}

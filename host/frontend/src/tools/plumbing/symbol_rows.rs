//! How the tools show declarations.

use analysis::{Context, Status, Symbol};
use protocol::{Result, Shown};
use serde_json::{Value, json};

use super::answer::count;
use super::page::{Paging, Row};
use crate::tools::Answer;

const MAX_NAME_BYTES: usize = 300;

fn shown(text: &str) -> Shown {
    Shown::line(text).clipped(MAX_NAME_BYTES)
}

pub fn identity(name: &str, kind: &str, containers: &[String]) -> Value {
    let mut fields = json!({"name": shown(name), "kind": kind});
    if !containers.is_empty() {
        fields["container"] = json!(shown(&containers.join(".")));
    }
    fields
}

pub fn symbol_row(cx: &Context, Symbol { name, kind, containers, spot, .. }: &Symbol, title: &str) -> Row {
    Row::at(cx, spot, shown!("{} {}", Shown::line(kind), shown(title)), identity(name, kind, containers))
}

pub fn list(
    cx: &Context,
    status: Status,
    paging: &Paging,
    symbols: &[Symbol],
    row: impl Fn(&Symbol) -> Row,
) -> Result<Answer> {
    let window = paging.window(cx, symbols)?;
    let rows = window.items.iter().map(row);
    let page = window.fill(cx, rows);
    let fields = json!({"symbols": page.values, "total": symbols.len(), "precision": cx.precision(), "cursor": page.cursor});
    Ok(Answer::new(status, count(symbols.len(), "symbol"), page.text, fields))
}

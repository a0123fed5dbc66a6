//! How the tools show declarations.

use analysis::{Context, Status, Symbol};
use protocol::Shown;
use serde_json::{Value, json};

use super::answer::count;
use super::page::{Row, Window};
use crate::tools::Answer;

const MAX_NAME_BYTES: usize = 300;

pub fn shown(text: &str) -> Shown {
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

pub fn list<T>(
    cx: &Context,
    status: Status,
    total: usize,
    window: Window<T>,
    row: impl Fn(&T) -> Row,
) -> Answer {
    let rows = window.items.iter().map(row);
    let page = window.fill(cx, rows);
    let fields =
        json!({"symbols": page.values, "total": total, "precision": cx.precision(), "cursor": page.cursor});
    Answer::new(status, count(total, "symbol"), page.text, fields)
}

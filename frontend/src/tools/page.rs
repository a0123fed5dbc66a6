//! Cuts a list to fit an answer. A cursor holds an offset and a digest of the list, so it needs no
//! state and cannot skip or repeat an item after a change.

use std::hash::{DefaultHasher, Hash, Hasher};

use analysis::{Context, Spot};
use protocol::{Code, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::answer::gap_lines;

const MAX_BYTES: usize = 8000;
const MAX_LINES: usize = 250;
/// For the summary, a warning and the cursor.
const RESERVED_BYTES: usize = 800;
const RESERVED_LINES: usize = 6;

#[derive(Deserialize, JsonSchema)]
pub struct Paging {
    #[schemars(range(min = 1))]
    limit: Option<u32>,
    cursor: Option<String>,
}

/// The items that may end up on a page.
pub struct Window<'a, T> {
    pub items: &'a [T],
    pub start: usize,
    total: usize,
    digest: u32,
    is_capped: bool,
}

pub struct Row {
    /// Shown once above neighbouring rows that share it.
    pub heading: String,
    pub text: String,
    pub value: Value,
}

pub struct Page {
    pub text: String,
    pub values: Vec<Value>,
    pub cursor: Option<String>,
}

impl Paging {
    pub fn window<'a, T: Hash>(&self, cx: &Context, items: &'a [T]) -> Result<Window<'a, T>> {
        let mut hasher = DefaultHasher::new();
        (cx.roots(), items).hash(&mut hasher);
        let digest = hasher.finish() as u32;
        let cursor = self.cursor.as_deref().filter(|cursor| !cursor.is_empty()).unwrap_or("0");
        let (offset, check) =
            cursor.split_once('-').map_or((cursor, None), |(offset, check)| (offset, Some(check)));
        let invalid = |cause| Code::InvalidArgument.because(format!("{cause}. Call again without `cursor`"));
        let start: usize = offset.parse().map_err(|_| invalid("`cursor` is not one that glovebox gave"))?;
        if check.is_some_and(|check| check != format!("{digest:08x}")) || start > items.len() {
            return Err(invalid("the results have changed since this cursor was given"));
        }
        let length = self.limit.map_or(MAX_LINES, |limit| limit as usize).min(items.len() - start);
        Ok(Window {
            items: &items[start..start + length],
            start,
            total: items.len(),
            digest,
            is_capped: self.limit.is_none(),
        })
    }
}

impl<T> Window<'_, T> {
    /// Takes a row for each item, and keeps as many as fit.
    pub fn fill(self, cx: &Context, rows: impl IntoIterator<Item = Row>) -> Page {
        let gaps = gap_lines(&cx.gaps());
        let (mut bytes, mut lines) = (RESERVED_BYTES + gaps.len(), RESERVED_LINES + gaps.lines().count());
        let mut page = Page { text: String::new(), values: Vec::new(), cursor: None };
        let mut heading = String::new();
        for row in rows {
            let text = match row.heading == heading {
                true => format!("{}\n", row.text),
                false => format!("{}\n{}\n", row.heading, row.text),
            };
            bytes += text.len();
            lines += text.lines().count();
            if self.is_capped && (bytes > MAX_BYTES || lines > MAX_LINES) && !page.values.is_empty() {
                break;
            }
            heading = row.heading;
            page.text += &text;
            page.values.push(row.value);
        }
        let end = self.start + page.values.len();
        if end < self.total {
            let cursor = page.cursor.insert(format!("{end}-{:08x}", self.digest));
            page.text += &format!(
                "Showing {} to {end} of {}. For more, pass cursor \"{cursor}\".\n",
                self.start + 1,
                self.total
            );
        }
        page
    }
}

impl Row {
    /// A row under its file's name. `more` adds to the fields of the location.
    pub fn at(cx: &Context, spot: &Spot, text: impl std::fmt::Display, more: Value) -> Self {
        let location = cx.location(spot);
        let mut value = serde_json::json!(location);
        if let (Value::Object(fields), Value::Object(more)) = (&mut value, more) {
            fields.extend(more);
        }
        let heading =
            format!("{}{}", cx.label(&spot.file), if location.external { " (external)" } else { "" });
        Self { heading, text: format!("  {}:{} {text}", location.line, location.column), value }
    }

    /// Each spot with the text of its line.
    pub async fn quoting(cx: &Context, spots: &[Spot]) -> Result<Vec<Self>> {
        let row = |(spot, text)| Self::at(cx, spot, &text, serde_json::json!({"text": text}));
        Ok(spots.iter().zip(cx.line_texts(spots).await?).map(row).collect())
    }
}

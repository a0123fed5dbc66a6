//! Cuts a list to fit an answer. A cursor holds an offset and a digest of the list, so it needs no
//! state and cannot skip or repeat an item after a change.

use std::hash::{DefaultHasher, Hash, Hasher};

use analysis::{Context, Doubt, Spot};
use protocol::slice::{Slice, Sliced};
use protocol::{Code, Result, Shown};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::{gap_lines, word};

const MAX_BYTES: usize = 8000;
const MAX_LINES: usize = 250;
/// For the summary, a warning and the cursor.
const RESERVED_BYTES: usize = 850;
const RESERVED_LINES: usize = 6;
/// A longer name of a method is shown without its class.
const MAX_QUALIFIED_BYTES: usize = 32;
const MAX_FUNCTION_BYTES: usize = 80;
/// What rows may take of a page that has no gaps.
pub const ROOM_BYTES: usize = MAX_BYTES - RESERVED_BYTES;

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
    pub digest: u32,
    is_capped: bool,
    preface: Shown,
}

pub struct Row {
    /// Shown once above neighbouring rows that share it.
    pub heading: Shown,
    pub text: Shown,
    pub value: Value,
}

pub struct Page {
    pub text: Shown,
    pub values: Vec<Value>,
    pub cursor: Option<String>,
    start: usize,
}

pub fn digest(items: impl Hash) -> u32 {
    let mut hasher = DefaultHasher::new();
    items.hash(&mut hasher);
    hasher.finish() as u32
}

impl Paging {
    pub fn limit(&self) -> Option<usize> {
        self.limit.map(|limit| limit as usize)
    }

    pub fn window<'a, T: Hash>(&self, cx: &Context, items: &'a [T]) -> Result<Window<'a, T>> {
        self.window_in(items, digest((cx.roots(), items)))
    }

    pub fn window_in<'a, T>(&self, items: &'a [T], digest: u32) -> Result<Window<'a, T>> {
        let Slice { skip, take } = self.slice()?;
        let rest = items.get(skip..).unwrap_or_default();
        self.checked(&rest[..take.min(rest.len())], items.len(), digest)
    }

    /// The part to ask for, of a list that is too long to hold.
    pub fn slice(&self) -> Result<Slice> {
        let skip = self.parts().0.parse().map_err(|_| invalid("`cursor` is not one that glovebox gave"))?;
        Ok(Slice { skip, take: self.limit().unwrap_or(MAX_LINES) })
    }

    /// Takes the answer to [`Self::slice`].
    pub fn window_of<'a, T>(&self, cx: &Context, sliced: &'a Sliced<T>) -> Result<Window<'a, T>> {
        self.checked(&sliced.items, sliced.total, digest((cx.roots(), sliced.digest)))
    }

    /// The cursor's offset and digest.
    fn parts(&self) -> (&str, Option<&str>) {
        let cursor = self.cursor.as_deref().filter(|cursor| !cursor.is_empty()).unwrap_or("0");
        cursor.split_once('-').map_or((cursor, None), |(offset, check)| (offset, Some(check)))
    }

    fn checked<'a, T>(&self, items: &'a [T], total: usize, digest: u32) -> Result<Window<'a, T>> {
        let start = self.slice()?.skip;
        if self.parts().1.is_some_and(|check| check != format!("{digest:08x}")) || start > total {
            return Err(invalid("the results have changed since this cursor was given"));
        }
        Ok(Window { items, start, total, digest, is_capped: self.limit.is_none(), preface: Shown::default() })
    }
}

fn invalid(cause: &str) -> protocol::Error {
    Code::InvalidArgument.because(format!("{cause}. Call again without `cursor`"))
}

impl<T> Window<'_, T> {
    /// Leaves room for text that comes before the rows.
    pub fn after(self, preface: &Shown) -> Self {
        Self { preface: preface.clone(), ..self }
    }

    /// Keeps a page short where its first items are the best, unless the caller has set a `limit`.
    pub fn best(self, most: usize) -> Self {
        let length = if self.is_capped { most.min(self.items.len()) } else { self.items.len() };
        Self { items: &self.items[..length], ..self }
    }

    /// Takes a row for each item, and keeps as many as fit.
    pub fn fill(self, cx: &Context, rows: impl IntoIterator<Item = Row>) -> Page {
        self.fill_folding(cx, rows.into_iter().map(|row| (row, false)))
    }

    /// The same, but a row that is marked as folded gives its value and no text.
    pub fn fill_folding(self, cx: &Context, rows: impl IntoIterator<Item = (Row, bool)>) -> Page {
        let above = format!("{}{}", gap_lines(&cx.gaps()), self.preface);
        let (mut bytes, mut lines) = (RESERVED_BYTES + above.len(), RESERVED_LINES + above.lines().count());
        let mut page = Page { text: Shown::default(), values: Vec::new(), cursor: None, start: self.start };
        let mut heading = Shown::default();
        for (row, is_folded) in rows {
            if is_folded {
                page.values.push(row.value);
                continue;
            }
            let text = match row.heading == heading {
                true => shown!("{}\n", row.text),
                false => shown!("{}\n{}\n", row.heading, row.text),
            };
            bytes += text.as_str().len();
            lines += text.as_str().lines().count();
            if self.is_capped && (bytes > MAX_BYTES || lines > MAX_LINES) && !page.values.is_empty() {
                break;
            }
            heading = row.heading;
            page.text += text;
            page.values.push(row.value);
        }
        let end = self.start + page.values.len();
        if end < self.total {
            let cursor = page.cursor.insert(format!("{end}-{:08x}", self.digest));
            page.text += shown!("Showing {} to {} of {}. ", self.start + 1, end, self.total);
            page.text += shown!("For more, pass cursor \"{}\".\n", Shown::line(cursor));
        }
        page
    }
}

impl Page {
    /// Takes out the values of the items from an index on, where one list was made of several.
    pub fn take_from(&mut self, index: usize) -> Vec<Value> {
        self.values.split_off(index.saturating_sub(self.start).min(self.values.len()))
    }
}

impl Row {
    /// A row under no heading.
    pub fn bare(text: Shown, value: Value) -> Self {
        Self { heading: Shown::default(), text, value }
    }

    /// Adds the reason why a match is unresolved.
    pub fn doubted(mut self, doubt: Doubt) -> Self {
        self.value["reason"] = json!(doubt);
        if doubt != Doubt::Unresolved {
            self.text += shown!(" [{}]", word(doubt));
        }
        self
    }

    /// Names the function around each row. The text does not repeat the name that the row above has.
    pub fn in_functions(rows: Vec<Self>, names: Vec<Option<String>>) -> impl Iterator<Item = Self> {
        let (mut names, mut above) = (names.into_iter(), None);
        rows.into_iter().map(move |mut row| {
            let here = names.next().flatten().map(|name| (row.heading.clone(), name));
            if let Some((_, name)) = &here {
                let own =
                    name.rsplit('.').next().filter(|_| name.len() > MAX_QUALIFIED_BYTES).unwrap_or(name);
                row.text += match here == above {
                    true => " [same]".into(),
                    false => shown!(" [in {}]", Shown::line(own).clipped(MAX_FUNCTION_BYTES)),
                };
                row.value["enclosing"] = json!(Shown::line(name));
            }
            above = here;
            row
        })
    }

    /// Puts words before its heading.
    pub fn under(self, title: impl Into<Shown>) -> Self {
        Self { heading: shown!("{} {}", title.into(), self.heading), ..self }
    }

    /// A row under its file's name. `more` adds to the fields of the location.
    pub fn at(cx: &Context, spot: &Spot, text: Shown, more: Value) -> Self {
        let location = cx.location(spot);
        let mut value = json!(location);
        if let (Value::Object(fields), Value::Object(more)) = (&mut value, more) {
            fields.extend(more);
        }
        let heading = shown!("{}{}", cx.label_at(spot), if location.external { " (external)" } else { "" });
        Self { heading, text: shown!("  {}:{} {}", location.line, location.column, text), value }
    }

    /// Each spot with the text of its line.
    pub async fn quoting(cx: &Context, spots: &[Spot]) -> Result<Vec<Self>> {
        let row = |(spot, text): (_, Shown)| Self::at(cx, spot, text.clone(), json!({"text": text}));
        Ok(spots.iter().zip(cx.line_texts(spots).await?).map(row).collect())
    }
}

//! Carries edits of a notebook's text into its JSON, where they change only the bytes that spell what they replace.

use std::ops::Range;

use messages::edit::Edit;

use super::json::{StoredCell, characters};
use super::{Kind, Notebook, cells};

impl Notebook<'_> {
    /// The JSON after some edits of [`Self::text`]. `None` if they overlap, or change anything but Python cells.
    pub fn edited(&self, mut edits: Vec<Edit>) -> Option<String> {
        let before = self.text();
        // The top of the file, where a new import goes, is that of the first cell which can take one.
        let top = cells(&before).find(|cell| {
            let code = before[cell.source.clone()].trim_start();
            cell.kind == Kind::Python && !code.is_empty() && !code.starts_with("%%")
        });
        for edit in edits.iter_mut().filter(|edit| edit.range == (0..0)) {
            edit.range = top.as_ref().map(|top| top.source.start..top.source.start)?;
        }
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        let after = applied(&before, &edits)?;
        let (mut in_json, mut new_cells) = (Vec::new(), cells(&after));
        for (stored, old) in self.cells.iter().zip(cells(&before)) {
            let new = new_cells.next().filter(|new| new.kind == old.kind)?;
            let (was, will_be) = (&before[old.source.clone()], &after[new.source]);
            if was == will_be {
                continue;
            }
            let Range { start, end } = Some(old.source).filter(|_| old.kind == Kind::Python)?;
            let inside = edits[edits.partition_point(|edit| edit.range.start < start)..].iter();
            let inside = inside.take_while(|edit| edit.range.end <= end).map(|Edit { range, text }| Edit {
                range: range.start - start..range.end - start,
                text: text.clone(),
            });
            let own =
                Some(Vec::from_iter(inside)).filter(|own| applied(was, own).as_deref() == Some(will_be));
            in_json.extend(self.spelled(stored, own.unwrap_or_else(|| vec![difference(was, will_be)]))?);
        }
        let json = applied(self.json, &in_json)?;
        (Notebook::read(&json)?.text() == after).then_some(json)
    }

    /// Takes edits of one cell's source. `None` for an empty cell, which has no place for them.
    fn spelled(&self, cell: &StoredCell, edits: Vec<Edit>) -> Option<Vec<Edit>> {
        // Each character's offset in the source, and its bytes in the JSON.
        let (mut places, mut length) = (Vec::new(), 0);
        for string in &cell.strings {
            let base = self.offset_of(string);
            for (c, bytes) in characters(string) {
                places.push((length, c, base + bytes.start..base + bytes.end));
                length += c.len_utf8();
            }
        }
        let (first, cell_end) = (self.offset_of(cell.strings.first()?), places.last()?.2.end);
        // Jupyter gives each line a string of its own, on a line of its own.
        let before_quote = &self.json[..first - 1];
        let next_line = format!("\\n\",{}\"", &before_quote[before_quote.trim_end().len()..]);
        let spell = |Edit { range, text }| {
            let [start, end] = [range.start, range.end].map(|at| places.partition_point(|it| it.0 < at));
            let start_of = |index: usize| places.get(index).map_or(cell_end, |it| it.2.start);
            let last = places[start..end].last().filter(|(_, c, _)| *c != '\n');
            let escaped = |line| serde_json::Value::from(line).to_string();
            let lines = text.split('\n').map(escaped).map(|quoted| quoted[1..quoted.len() - 1].to_owned());
            Edit {
                range: start_of(start)..last.map_or(start_of(end), |it| it.2.end),
                text: Vec::from_iter(lines).join(if cell.is_list { &next_line } else { "\\n" }),
            }
        };
        Some(edits.into_iter().map(spell).collect())
    }
}

/// `edits` are in order.
fn applied(base: &str, edits: &[Edit]) -> Option<String> {
    let (mut text, mut done) = (String::with_capacity(base.len()), 0);
    for edit in edits {
        text.extend([base.get(done..edit.range.start)?, &edit.text]);
        done = edit.range.end;
    }
    Some(text + base.get(done..)?)
}

/// One edit, from the first character that differs to the last.
fn difference(old: &str, new: &str) -> Edit {
    fn shared(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum()
    }
    let start = shared(old.chars().zip(new.chars()));
    let tail = shared(old[start..].chars().rev().zip(new[start..].chars().rev()));
    Edit { range: start..old.len() - tail, text: new[start..new.len() - tail].into() }
}

//! Which diagnostics after a change were there before it, wherever their lines have gone.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use messages::impact::Texts;
use protocol::position::lines;
use similar::{Algorithm, DiffTag};

use super::Diagnostic;

/// For all files together. Past it, more lines count as edited than are.
const ALIGNING_TIME: Duration = Duration::from_secs(5);

/// Both texts of each file that a change touches.
#[derive(Default)]
pub(crate) struct Edits {
    pub texts: BTreeMap<PathBuf, Texts>,
    /// The new name of each file that has one.
    pub renamed: BTreeMap<PathBuf, PathBuf>,
}

/// How like an old diagnostic a new one must be, to count as the same.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Likeness {
    /// It says the same of the same code.
    Exact,
    /// Or it says the same elsewhere, or has only its code and line in common. A refactoring rewrites the
    /// code that it moves, and the names that messages quote.
    Loose,
}

/// A line's identity at both ends of a change.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Line {
    /// With its number in the new text.
    Kept(usize),
    /// With the number of the run of edited lines that it lies in.
    Edited(usize),
}

/// Each line of the old text and of the new, with what it says.
type Aligned<'a> = [Vec<(Line, &'a str)>; 2];

fn align<'a>(texts: [&'a str; 2], deadline: Instant) -> Aligned<'a> {
    let [old, new] = texts.map(|text| Vec::from_iter(lines(text).map(str::trim)));
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
    let mut aligned = Aligned::default();
    for (run, step) in steps.iter().enumerate() {
        let start = aligned[1].len();
        let line = |index| match step.tag() {
            DiffTag::Equal => Line::Kept(start + index),
            _ => Line::Edited(run),
        };
        for (side, texts) in aligned.iter_mut().zip([&old[step.old_range()], &new[step.new_range()]]) {
            side.extend(texts.iter().enumerate().map(|(index, text)| (line(index), *text)));
        }
    }
    aligned
}

struct Placed<'a> {
    item: &'a Diagnostic,
    /// Under its new name.
    file: &'a Path,
    line: Line,
    /// Known only in a file that changed.
    text: Option<&'a str>,
    message: String,
}

impl Edits {
    /// Each old diagnostic accounts for one new one, the likeliest first.
    pub fn added(&self, old: &[Diagnostic], new: &[Diagnostic], likeness: Likeness) -> Vec<Diagnostic> {
        let [mut old, mut new] = self.place([old, new]);
        let (old, new) = (&mut old, &mut new);
        cancel(old, new, |it| Some((it.file, it.line, it.item.spot.position.character, it.message.clone())));
        cancel(old, new, |it| Some((it.file, it.line, it.message.clone())));
        // Code that moved keeps its text, in its own file or another.
        cancel(old, new, |it| Some((it.file, it.text?, it.message.clone())));
        cancel(old, new, |it| Some((it.text?, it.message.clone())));
        if likeness == Likeness::Loose {
            cancel(old, new, |it| Some((it.file, it.message.clone())));
            cancel(old, new, |it| Some(it.message.clone()));
            cancel(old, new, |it| Some((it.file, it.line)));
        }
        new.iter().map(|it| it.item.clone()).collect()
    }

    fn place<'a>(&'a self, ends: [&'a [Diagnostic]; 2]) -> [Vec<Placed<'a>>; 2] {
        let old_names = HashMap::<&Path, &Path>::from_iter(self.renamed.iter().map(|(a, b)| (&**b, &**a)));
        let deadline = Instant::now() + ALIGNING_TIME;
        let align_file = |file: &Path| {
            let old = &self.texts.get(old_names.get(file).copied().unwrap_or(file))?.old;
            let new = &self.texts.get(file)?.new;
            Some(align([old, new].map(|text| text.as_deref().unwrap_or_default()), deadline))
        };
        let mut aligned = HashMap::new();
        [0, 1].map(|end| {
            let place = |item: &'a Diagnostic| {
                let file = self.renamed.get(&*item.spot.file).map_or(&*item.spot.file, PathBuf::as_path);
                let number = item.spot.position.line as usize;
                let known = aligned.entry(file).or_insert_with(|| align_file(file)).as_ref();
                // An error at the end of a file may lie past its last line.
                let known = known.and_then(|ends| ends[end].get(number).or(ends[end].last()));
                let line = known.map_or(Line::Kept(number), |(line, _)| *line);
                let message = without_positions(item.message.as_str());
                Placed { item, file, line, text: known.map(|(_, text)| *text), message }
            };
            ends[end].iter().map(place).collect()
        })
    }
}

/// ty tells two classes of one name apart as `A @ a.py:3:7`.
fn without_positions(message: &str) -> String {
    let mut parts = message.split(':');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |all, part| all + ":" + part.trim_start_matches(|c: char| c.is_ascii_digit()))
}

fn cancel<'a, K: Hash + Eq>(
    old: &mut Vec<Placed<'a>>,
    new: &mut Vec<Placed<'a>>,
    key: impl Fn(&Placed<'a>) -> Option<K>,
) {
    let key = |it: &Placed<'a>| Some((it.item.severity, it.item.code.as_deref(), key(it)?));
    let mut waiting: HashMap<_, Vec<_>> = HashMap::new();
    for (index, key) in old.iter().enumerate().rev().filter_map(|(index, it)| Some((index, key(it)?))) {
        waiting.entry(key).or_default().push(index);
    }
    let mut is_spent = vec![false; old.len()];
    new.retain(|it| {
        let twin = key(it).and_then(|key| waiting.get_mut(&key)?.pop());
        twin.inspect(|&index| is_spent[index] = true).is_none()
    });
    let mut is_spent = is_spent.into_iter();
    old.retain(|_| is_spent.next() == Some(false));
}

#[cfg(test)]
mod tests {
    use protocol::{Position, Shown};

    use super::*;
    use crate::{Severity, Spot};

    /// A `|` ends a line, and what follows a `!` is the message of that line's error.
    fn added(old: &str, new: &str, likeness: Likeness) -> Vec<u32> {
        let errors = |text: &str| {
            let error = |(line, text): (u32, &str)| {
                let spot = Spot::new(Path::new("a"), Position { line, character: 0 });
                let message = Shown::line(text.split_once('!')?.1);
                Some(Diagnostic { severity: Severity::Error, spot, code: None, message })
            };
            Vec::from_iter((0..).zip(text.split('|')).filter_map(error))
        };
        let code = |text: &str| {
            Some(Vec::from_iter(text.split('|').flat_map(|it| it.split('!').next())).join("\r\n"))
        };
        let texts = [("a".into(), Texts { old: code(old), new: code(new) })].into();
        let added = Edits { texts, ..Edits::default() }.added(&errors(old), &errors(new), likeness);
        added.iter().map(|item| item.spot.position.line).collect()
    }

    #[test]
    fn an_old_error_follows_its_line() {
        for (old, new, exact, loose) in [
            ("a!x|b", "c|d|  a!x|b", &[][..], &[][..]),
            ("a|b!x", "c!x|a|b!x", &[0], &[0]),
            ("a|b!x", "b!x|a|b!x", &[0], &[0]),
            ("a!x|b|c", "b|c|a!x", &[], &[]),
            ("a|b!x|c", "a|d|e!x|c", &[], &[]),
            ("a!A @ a.py:1:7", "b|a!A @ a.py:2:7", &[], &[]),
            ("a|b", "a|b!x", &[1], &[1]),
            ("a!x|b|c", "d|b|e!x", &[2], &[]),
            ("a!x", "b|a!y", &[1], &[]),
        ] {
            assert_eq!(added(old, new, Likeness::Exact), exact, "{old} to {new}");
            assert_eq!(added(old, new, Likeness::Loose), loose, "{old} to {new}");
        }
    }
}

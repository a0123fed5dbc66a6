//! Runs a search over many files. A first pass only counts, and a second describes the hits that were
//! asked for, so memory does not grow with their number.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use languages::notebook::{self, Notebook};
use languages::positions::Cursor;
use memchr::memchr;
use messages::inspect::Skipped;
use messages::search::{Hit, Hits, Sweep};
use protocol::slice::Sliced;
use protocol::text::{Decoded, decode};
use rayon::prelude::*;

use crate::cancel;
use crate::texts::Texts;
use crate::workspace::Workspace;

const BYTES_BEFORE_HIT: usize = 80;
const LINE_BYTES: usize = 200;
/// With JSON's escapes, this much text still fits a frame.
const MAX_ANSWER_BYTES: usize = 4 << 20;
const MAX_SKIPPED: usize = 10_000;
const BYTES_PER_HIT: usize = 40;

pub const OUT_OF_TIME: &str = "the search ran out of time; narrow it with `path` or `glob`";
const IN_OUTPUTS: &str =
    "in its outputs, which match too; read_code with `startLine` shows a notebook's JSON";

pub struct File<'a> {
    pub path: &'a Path,
    /// Without a BOM, and with LF for every line break.
    pub text: &'a str,
    /// Some bytes could not be decoded, and were replaced.
    pub is_lossy: bool,
    /// Then the text is that of its cells.
    notebook: Option<&'a Notebook<'a>>,
    deadline: Instant,
}

impl File<'_> {
    /// The line above a notebook's cell is no part of the file.
    fn is_between_cells(&self, offset: usize) -> bool {
        self.notebook.is_some() && notebook::is_in_header(self.text, offset)
    }

    fn find(&self, finder: &impl Finder, report: Report) -> Result<(), String> {
        finder.find(self, &mut |range, capture| self.is_between_cells(range.start) || report(range, capture))
    }

    /// Outputs are long, and mostly repeat the code, so a hit in them is named and not listed.
    fn check_outputs<F: Finder>(&self, finder: &F) -> Result<(), String> {
        for text in self.notebook.filter(|_| F::READS_OUTPUTS).into_iter().flat_map(Notebook::outputs) {
            let mut has_hit = false;
            finder.find(&File { text: &text, notebook: None, ..*self }, &mut |_, _| {
                std::mem::replace(&mut has_hit, true)
            })?;
            if has_hit {
                return Err(IN_OUTPUTS.into());
            }
        }
        Ok(())
    }

    pub fn is_late(&self) -> bool {
        is_late(self.deadline)
    }
}

fn is_late(deadline: Instant) -> bool {
    Instant::now() >= deadline || cancel::is_requested()
}

/// Takes a hit and its capture's name, and says whether more are wanted. Hits come in the order of
/// their starts.
pub type Report<'a> = &'a mut dyn FnMut(Range<usize>, Option<&str>) -> bool;

pub trait Finder: Sync {
    /// Whether what a notebook's cells have printed could hold a hit.
    const READS_OUTPUTS: bool = false;

    /// An error completes "FILE was not searched: …". Hits that were reported before it stand.
    fn find(&self, file: &File, report: Report) -> Result<(), String>;
}

#[derive(Default)]
struct Count {
    hits: usize,
    digest: u64,
    is_binary: bool,
    failure: Option<String>,
}

struct Reader<'a> {
    sweep: &'a Sweep,
    max_bytes: u64,
    texts: &'a Texts,
}

pub fn run(
    sweep: &Sweep,
    files: Vec<&Path>,
    mut skipped: Vec<Skipped>,
    workspace: &Workspace,
    finder: &impl Finder,
) -> Hits {
    let max_bytes = workspace.max_file_bytes();
    let reader = Reader { sweep, max_bytes, texts: &workspace.texts };
    let deadline = Instant::now() + sweep.time_limit;
    let count = |path: &&Path| {
        let mut count = Count::default();
        let mut report = |range: Range<usize>, _: Option<&str>| {
            count.hits += 1;
            count.digest = count.digest.wrapping_mul(31).wrapping_add(range.start as u64);
            true
        };
        match reader.with(path, deadline, |file| {
            file.find(finder, &mut report).and_then(|()| file.check_outputs(finder))
        }) {
            Ok(is_text) => count.is_binary = !is_text,
            Err(reason) => count.failure = Some(reason),
        }
        count
    };
    let counts: Vec<_> = files.par_iter().map(count).collect();

    let mut page = Page { sweep, hits: Vec::new(), bytes: 0 };
    let (mut hasher, mut total) = (DefaultHasher::new(), 0);
    let deadline = Instant::now() + sweep.time_limit;
    for (path, count) in files.iter().zip(&counts).filter(|(_, count)| count.hits > 0) {
        (path, count.hits, count.digest).hash(&mut hasher);
        let wanted = sweep.slice.skip.saturating_sub(total)..count.hits;
        // A page never leaps over a hit that the second pass failed to find again.
        let is_next = total + wanted.start == sweep.slice.skip + page.hits.len();
        total += count.hits;
        if !wanted.is_empty() && is_next && !page.is_full() {
            let outcome = reader.with(path, deadline, |file| page.add(file, wanted, finder));
            skipped.extend(outcome.err().map(|reason| Skipped { file: path.into(), reason }));
        }
    }
    let gap =
        |(file, count): (&&Path, &Count)| Some(Skipped { file: file.into(), reason: count.failure.clone()? });
    skipped.extend(files.iter().zip(&counts).filter_map(gap));
    if let Some(top) = sweep.selection.under.first().filter(|_| skipped.len() > MAX_SKIPPED) {
        let reason = format!("{} more files, too many to name", skipped.drain(MAX_SKIPPED..).count());
        skipped.push(Skipped { file: top.clone(), reason });
    }
    let how_many = |test: fn(&Count) -> bool| counts.iter().filter(|count| test(count)).count();
    Hits {
        hits: Sliced { items: page.hits, total, digest: hasher.finish() },
        files_with_hits: how_many(|count| count.hits > 0),
        files_searched: how_many(|count| !count.is_binary && count.failure.is_none()),
        binary_files: how_many(|count| count.is_binary),
        skipped,
    }
}

impl Reader<'_> {
    /// Works on a file's text. It gives `false` for a binary file.
    fn with(
        &self,
        path: &Path,
        deadline: Instant,
        work: impl FnOnce(&File) -> Result<(), String>,
    ) -> Result<bool, String> {
        if is_late(deadline) {
            return Err(OUT_OF_TIME.into());
        }
        // A NUL cannot hide source code, or a file that was asked for by name.
        let is_text =
            languages::is_source_code(path) || self.sweep.selection.under.iter().any(|asked| asked == path);
        let Some(bytes) = self.texts.read(path, self.max_bytes, is_text)? else { return Ok(false) };
        let Decoded { text: stored, is_lossy, .. } = decode(&bytes);
        let notebook =
            protocol::is_notebook(path).then(|| Notebook::read(&stored).filter(|_| !is_lossy)).flatten();
        let mut text = notebook.as_ref().map_or(Cow::Borrowed(&*stored), |notebook| notebook.text().into());
        if memchr(b'\r', text.as_bytes()).is_some() {
            text = Cow::Owned(text.replace("\r\n", "\n").replace('\r', "\n"));
        }
        work(&File { path, text: &text, is_lossy, notebook: notebook.as_ref(), deadline }).map(|()| true)
    }
}

struct Page<'a> {
    sweep: &'a Sweep,
    hits: Vec<Hit>,
    bytes: usize,
}

impl Page<'_> {
    fn is_full(&self) -> bool {
        self.hits.len() >= self.sweep.slice.take || self.bytes > MAX_ANSWER_BYTES
    }

    /// Adds the file's hits whose numbers are wanted.
    fn add(&mut self, file: &File, wanted: Range<usize>, finder: &impl Finder) -> Result<(), String> {
        let (text, context) = (file.text, self.sweep.context);
        let breaks: Vec<u32> = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32).collect();
        let line_count = breaks.len() + usize::from(!text.ends_with('\n'));
        let line = |number: usize| {
            let start = number.checked_sub(1).map_or(0, |above| breaks[above] as usize + 1);
            start..breaks.get(number).map_or(text.len(), |&end| end as usize)
        };
        let lines = |numbers: Range<usize>| numbers.map(|number| clipped(&text[line(number)])).collect();
        let is_in_cell = |number: &usize| !file.is_between_cells(line(*number).start);
        let (mut cursor, mut number) = (Cursor::default(), 0);
        file.find(finder, &mut |range, capture| {
            number += 1;
            if !wanted.contains(&(number - 1)) {
                return number <= wanted.start;
            }
            let range = text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end);
            let start = cursor.advance(text, range.start);
            let at = start.line as usize;
            let hit = Hit {
                file: file.path.to_owned(),
                range: start..{ cursor }.advance(text, range.end),
                text: around(&text[line(at)], range.start - line(at).start),
                capture: capture.map(str::to_owned),
                before: lines(at - (0..at).rev().take(context).take_while(is_in_cell).count()..at),
                after: lines(
                    at + 1..at + 1 + (at + 1..line_count).take(context).take_while(is_in_cell).count(),
                ),
            };
            let texts = hit.before.iter().chain(&hit.after).chain([&hit.text]).chain(&hit.capture);
            self.bytes += BYTES_PER_HIT + file.path.as_os_str().len();
            self.bytes += texts.map(|text| text.len() + 1).sum::<usize>();
            self.hits.push(hit);
            !self.is_full()
        })
    }
}

fn clipped(line: &str) -> String {
    let kept = &line[..line.floor_char_boundary(LINE_BYTES)];
    format!("{kept}{}", if kept.len() < line.len() { "…" } else { "" })
}

fn around(line: &str, offset: usize) -> String {
    if line.len() <= LINE_BYTES || offset <= BYTES_BEFORE_HIT {
        return clipped(line);
    }
    format!("…{}", clipped(&line[line.ceil_char_boundary(offset - BYTES_BEFORE_HIT)..]))
}

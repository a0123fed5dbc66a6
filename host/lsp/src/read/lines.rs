//! Lines of a text file, streamed, so that its size costs no memory.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::path::PathBuf;

use encoding_rs_io::DecodeReaderBytesBuilder;
use protocol::slice::{Slice, Sliced};
use protocol::{Code, Result, text};
use serde::{Deserialize, Serialize};

use super::CheckedFile;

const CHUNK_BYTES: usize = 64 << 10;
const MAX_LINE_BYTES: usize = 2000;
const MAX_ANSWER_BYTES: usize = 8 << 20;
const BYTES_PER_LINE: usize = 60;

/// Lines of a text file of any size. A long line is cut short, unless it is the only one asked for: then it
/// comes whole, in parts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lines {
    #[serde(skip)]
    pub file: PathBuf,
    /// Line numbers from 0. The slice is of the lines that lie in any of these.
    pub ranges: Vec<Range<u32>>,
    pub slice: Slice,
}

impl Lines {
    pub fn is_for_one_line(&self) -> bool {
        matches!(&self.ranges[..], [only] if only.len() == 1)
    }

    /// Answers from a text that is not on disk.
    pub fn of_text(&self, text: &str) -> FileLines {
        let mut hasher = DefaultHasher::new();
        (text, &self.ranges).hash(&mut hasher);
        let mut splitter = Splitter::new(self);
        splitter.feed(text.as_bytes());
        let file_lines = Some(splitter.finish());
        let lines = Sliced { items: splitter.kept, total: splitter.total, digest: hasher.finish() };
        FileLines { lines, file_lines }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FileLines {
    pub lines: Sliced<Line>,
    /// How many lines the file has, if it was read to its end.
    pub file_lines: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Line {
    pub number: u32,
    pub text: String,
    /// The line goes on after this text.
    pub is_cut: bool,
    /// Bytes that are not UTF-8 were replaced.
    pub is_lossy: bool,
}

pub async fn read(file: &impl CheckedFile, request: &Lines) -> Result<FileLines> {
    if let Some(text) = file.unsaved() {
        return Ok(request.of_text(text));
    }
    let (bytes, stamp) = file.stream()?;
    let mut hasher = DefaultHasher::new();
    (stamp, &request.ranges).hash(&mut hasher);

    let end = request.ranges.iter().map(|range| range.end).max().unwrap_or(0);
    let mut splitter = Splitter::new(request);
    // This is `text::decode` for a stream, but that it leaves bad bytes for the line that holds them to report.
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    let mut reader = BufReader::with_capacity(CHUNK_BYTES, decoded);
    let (may_be_binary, mut start, mut length) =
        (policies::language_of(file.path()).is_none(), Vec::new(), 0);
    let file_lines = loop {
        let chunk = reader.fill_buf().map_err(|error| file.failure(error))?;
        if chunk.is_empty() {
            break Some(splitter.finish());
        }
        if may_be_binary && length < CHUNK_BYTES {
            start.extend_from_slice(chunk);
            if text::is_binary(&String::from_utf8_lossy(&start)) {
                let path = file.path().display();
                return Err(Code::FileUnreadable
                    .because(format!("{path} is binary. If it is text, save it as UTF-8")));
            }
        }
        splitter.feed(chunk);
        let fed = chunk.len();
        reader.consume(fed);
        length += fed;
        if splitter.number >= end && length >= CHUNK_BYTES {
            break None;
        }
        tokio::task::yield_now().await;
    };
    let lines = Sliced { items: splitter.kept, total: splitter.total, digest: hasher.finish() };
    Ok(FileLines { lines, file_lines })
}

/// Splits at LF, CRLF and CR, wherever the chunks end.
struct Splitter<'a> {
    request: &'a Lines,
    /// The ranges that have not ended, the one that starts first being last.
    pending: Vec<Range<u32>>,
    /// The start of the present line: one byte more than is shown, if it has so many.
    line: Vec<u8>,
    number: u32,
    after_return: bool,
    /// The lines so far that lie in a range.
    total: usize,
    kept: Vec<Line>,
    kept_bytes: usize,
}

impl<'a> Splitter<'a> {
    fn new(request: &'a Lines) -> Self {
        let (line, kept) = Default::default();
        let mut pending = Vec::from_iter(request.ranges.iter().filter(|range| !range.is_empty()).cloned());
        pending.sort_by_key(|range| std::cmp::Reverse(range.start));
        Self { request, pending, line, number: 0, after_return: false, total: 0, kept, kept_bytes: 0 }
    }

    fn feed(&mut self, mut chunk: &[u8]) {
        while !chunk.is_empty() {
            if std::mem::take(&mut self.after_return) && chunk[0] == b'\n' {
                chunk = &chunk[1..];
            }
            let end = memchr::memchr2(b'\n', b'\r', chunk);
            self.extend_line(&chunk[..end.unwrap_or(chunk.len())]);
            let Some(end) = end else { return };
            self.after_return = chunk[end] == b'\r';
            self.end_line();
            chunk = &chunk[end + 1..];
        }
    }

    /// Returns the number of lines.
    fn finish(&mut self) -> u32 {
        if !self.line.is_empty() {
            self.end_line();
        }
        self.number
    }

    fn is_wanted(&self) -> bool {
        self.pending.last().is_some_and(|range| range.start <= self.number)
    }

    fn extend_line(&mut self, mut bytes: &[u8]) {
        loop {
            let (taken, rest) = bytes.split_at(bytes.len().min(MAX_LINE_BYTES + 1 - self.line.len()));
            self.line.extend_from_slice(taken);
            if self.line.len() <= MAX_LINE_BYTES || !(self.request.is_for_one_line() && self.is_wanted()) {
                return;
            }
            self.end_part();
            bytes = rest;
        }
    }

    fn end_line(&mut self) {
        if self.is_wanted() {
            self.end_part();
        }
        self.line.clear();
        self.number = self.number.saturating_add(1);
        while self.pending.pop_if(|range| range.end <= self.number).is_some() {}
    }

    /// Takes as much of the present line as is shown at once, without splitting a character.
    fn end_part(&mut self) {
        let is_cut = self.line.len() > MAX_LINE_BYTES;
        let starts_character = |at: &usize| self.line[*at] & 0xc0 != 0x80;
        let end = match is_cut {
            true => (MAX_LINE_BYTES - 3..=MAX_LINE_BYTES).rfind(starts_character).unwrap_or(MAX_LINE_BYTES),
            false => self.line.len(),
        };
        let Slice { skip, take } = self.request.slice;
        if self.total >= skip && self.kept.len() < take && self.kept_bytes < MAX_ANSWER_BYTES {
            let text = String::from_utf8_lossy(&self.line[..end]).into_owned();
            let is_lossy = text.as_bytes() != &self.line[..end];
            self.kept_bytes += text.len() + BYTES_PER_LINE;
            self.kept.push(Line { number: self.number, text, is_cut, is_lossy });
        }
        self.total += 1;
        self.line.drain(..end);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_parts_of_one_long_line_add_up_to_it(piece in "[xé😀]{1,7}", size in 1..5000usize) {
            let line = piece.repeat(900);
            let request = Lines { file: "a".into(), ranges: Vec::from_iter(Some(1..2)), slice: Slice { skip: 0, take: usize::MAX } };
            let mut splitter = Splitter::new(&request);
            format!("{line}\n{line}\nend").as_bytes().chunks(size).for_each(|chunk| splitter.feed(chunk));
            prop_assert_eq!(splitter.kept.iter().map(|part| part.text.as_str()).collect::<String>(), line);
        }

        #[test]
        fn chunks_of_any_size_give_the_same_lines(text in "(x|é|\r\n|\r|\n){0,40}x", size in 1..9usize) {
            let slice = Slice { skip: 0, take: usize::MAX };
            let request = Lines { file: "a".into(), ranges: vec![0..2, 2..u32::MAX], slice };
            let mut splitter = Splitter::new(&request);
            text.as_bytes().chunks(size).for_each(|chunk| splitter.feed(chunk));
            splitter.finish();
            let lines: Vec<_> = splitter.kept.iter().map(|line| line.text.as_str()).collect();
            prop_assert_eq!(lines, protocol::position::lines(&text).collect::<Vec<_>>());
        }
    }
}

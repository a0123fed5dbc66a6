//! Lines of a text file, streamed, so that its size costs no memory.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader};

use protocol::ipc::{Line, Lines, Passage};
use protocol::position::without_bom;
use protocol::slice::Sliced;
use protocol::{Code, Result};

use crate::boundary::Checked;

const CHUNK_BYTES: usize = 64 << 10;
const MAX_LINE_BYTES: usize = 2000;
const MAX_PASSAGE_BYTES: usize = 8 << 20;
const BYTES_PER_LINE: usize = 60;

pub async fn read(checked: &Checked, request: &Lines) -> Result<Passage> {
    let (file, _) = checked.open_regular()?;
    let stat = jail_helper::stat_of(&file).map_err(|error| checked.failure(error))?;
    let mut hasher = DefaultHasher::new();
    (stat.inode, stat.bytes, stat.changed, &request.ranges).hash(&mut hasher);

    let end = request.ranges.iter().map(|range| range.end).max().unwrap_or(0);
    let mut splitter = Splitter::new(request);
    let mut reader = BufReader::with_capacity(CHUNK_BYTES, file);
    // A NUL cannot hide source code.
    let mut may_be_binary = policies::language_of(checked.path()).is_none();
    let file_lines = loop {
        let chunk = reader.fill_buf().map_err(|error| checked.failure(error))?;
        if chunk.is_empty() {
            break Some(splitter.finish());
        }
        if std::mem::take(&mut may_be_binary) && chunk.contains(&0) {
            return Err(Code::FileUnreadable.because(format!(
                "{} is binary or UTF-16. If it is text, save it as UTF-8",
                checked.path().display()
            )));
        }
        splitter.feed(chunk);
        let length = chunk.len();
        reader.consume(length);
        if splitter.number >= end && length == CHUNK_BYTES {
            break None;
        }
        tokio::task::yield_now().await;
    };
    let lines = Sliced { items: splitter.kept, total: splitter.total, digest: hasher.finish() };
    Ok(Passage { lines, file_lines })
}

/// Splits at LF, CRLF and CR, wherever the chunks end.
struct Splitter<'a> {
    request: &'a Lines,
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
        Self { request, line, number: 0, after_return: false, total: 0, kept, kept_bytes: 0 }
    }

    fn feed(&mut self, mut chunk: &[u8]) {
        while !chunk.is_empty() {
            if std::mem::take(&mut self.after_return) && chunk[0] == b'\n' {
                chunk = &chunk[1..];
            }
            let end = memchr::memchr2(b'\n', b'\r', chunk);
            let room = MAX_LINE_BYTES + 1 - self.line.len();
            self.line.extend_from_slice(&chunk[..end.unwrap_or(chunk.len()).min(room)]);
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

    fn end_line(&mut self) {
        let Lines { ranges, slice, .. } = self.request;
        if ranges.iter().any(|range| range.contains(&self.number)) {
            if self.total >= slice.skip && self.kept.len() < slice.take && self.kept_bytes < MAX_PASSAGE_BYTES
            {
                self.keep_line();
            }
            self.total += 1;
        }
        self.line.clear();
        self.number = self.number.saturating_add(1);
    }

    fn keep_line(&mut self) {
        let is_cut = self.line.len() > MAX_LINE_BYTES;
        let decoded = String::from_utf8_lossy(&self.line);
        let text = if self.number == 0 { without_bom(&decoded) } else { &decoded };
        // A cut may split a character.
        let text = if is_cut { text.trim_end_matches(char::REPLACEMENT_CHARACTER) } else { text };
        let is_lossy = !is_cut && str::from_utf8(&self.line).is_err();
        self.kept_bytes += text.len() + BYTES_PER_LINE;
        self.kept.push(Line { number: self.number, text: text.into(), is_cut, is_lossy });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use protocol::slice::Slice;

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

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

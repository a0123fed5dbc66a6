//! One file, read and parsed no sooner than a request needs it.

use std::any::Any;
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use messages::inspect::Skipped;
use messages::ledger::{Profile, Site};
use protocol::text::{Decoded, decode};
use protocol::{Position, is_notebook};
use tree_sitter::Tree;

use super::trees;
use crate::computed::{self, Computed};
use crate::disk::{self, Stamp};
use crate::language::{Language, MarkupName};
use crate::notebook::{self, MALFORMED, Notebook};
use crate::outline::Outline;
use crate::words::{Filter, Word};

/// A filter costs many scans to build, so the searches of a first answer go without one.
pub const SCANS_WITHOUT_FILTER: u32 = 3;
pub const NOT_UTF8: &str = "it is not valid UTF-8";

pub struct Source {
    pub path: PathBuf,
    pub language: &'static Language,
    max_bytes: u64,
    content: OnceLock<(Content, Option<Stamp>)>,
    scans: AtomicU32,
    filter: OnceLock<Filter>,
    outline: OnceLock<Option<Outline>>,
    tree: trees::Slot,
    pub sites: Remembered<Site>,
    /// Without their reach, which other files decide.
    pub profiles: Remembered<Option<Profile>>,
    /// As [`crate::evidence::Evidence::heir`].
    pub heirs: Remembered<Option<(usize, usize)>>,
    /// By their types.
    derived: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
    computed_names: OnceLock<Vec<Computed>>,
    markup_names: OnceLock<Vec<MarkupName>>,
}

/// Facts about places, which outlast the tree that they were read from. A repeated question then costs no parse.
pub struct Remembered<T>(Mutex<HashMap<Position, T>>);

impl<T> Default for Remembered<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Remembered<T> {
    pub fn at(
        &self,
        places: &[Position],
        read: impl FnOnce(&[Position]) -> Option<Vec<T>>,
    ) -> Option<Vec<T>> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let new: Vec<_> = places.iter().copied().filter(|place| !known.contains_key(place)).collect();
        if !new.is_empty() {
            known.extend(new.iter().copied().zip(read(&new)?));
        }
        places.iter().map(|place| known.get(place).cloned()).collect()
    }
}

pub enum Content {
    /// Without its BOM. Of a notebook, the text of its cells.
    Text(String),
    /// What is left of it once the invalid bytes are replaced. It only tells what the file cannot hold.
    Undecodable(String),
    /// With the reason.
    Unreadable(String),
}

impl Source {
    pub fn new(path: PathBuf, language: &'static Language, max_bytes: u64) -> Self {
        Self {
            path,
            language,
            // An outline keeps its offsets in 32 bits, and decoding can make a text longer.
            max_bytes: max_bytes.min(1 << 30),
            content: OnceLock::new(),
            scans: AtomicU32::new(0),
            filter: OnceLock::new(),
            outline: OnceLock::new(),
            tree: trees::Slot::new(),
            sites: Remembered::default(),
            profiles: Remembered::default(),
            heirs: Remembered::default(),
            derived: Mutex::default(),
            computed_names: OnceLock::new(),
            markup_names: OnceLock::new(),
        }
    }

    pub fn content(&self) -> &Content {
        let read = || match disk::read(&self.path, self.max_bytes) {
            Ok((bytes, stamp)) => (Content::of(&self.path, &bytes), Some(stamp)),
            Err(error) => {
                (Content::Unreadable(disk::reason_within(&self.path, self.max_bytes, &error)), None)
            }
        };
        &self.content.get_or_init(read).0
    }

    pub fn text(&self) -> Result<&str, Skipped> {
        match self.content() {
            Content::Text(text) => Ok(text),
            Content::Undecodable(_) if is_notebook(&self.path) => Err(self.skipped(MALFORMED)),
            Content::Undecodable(_) => Err(self.skipped(NOT_UTF8)),
            Content::Unreadable(reason) => Err(self.skipped(reason)),
        }
    }

    /// The text to scan for a word. It is empty where an undecodable file cannot hold the word.
    pub fn text_to_scan(&self, word: &Word) -> Result<&str, Skipped> {
        if matches!(self.content(), Content::Undecodable(rest) if !word.may_be_in(rest)) {
            return Ok("");
        }
        let text = self.text()?;
        if self.scans.fetch_add(1, Ordering::Relaxed) >= SCANS_WITHOUT_FILTER {
            self.filter.get_or_init(|| Filter::new(text));
        }
        Ok(text)
    }

    pub fn may_hold(&self, word: &Word) -> bool {
        self.filter.get().is_none_or(|filter| filter.may_hold(word) || !self.markup_names().is_empty())
    }

    pub fn holds(&self, word: &Word) -> bool {
        self.may_hold(word) && self.text().is_ok_and(|text| word.matches(text).next().is_some())
    }

    pub fn markup_names(&self) -> &[MarkupName] {
        let find = || (self.language.markup_names)(&self.path, self.text().unwrap_or_default());
        self.markup_names.get_or_init(find)
    }

    /// The markup's name around an offset.
    pub fn markup_name_at(&self, offset: usize) -> Option<&MarkupName> {
        let names = self.markup_names();
        let started = &names[..names.partition_point(|name| name.range.start <= offset)];
        started.last().filter(|name| offset < name.range.end)
    }

    /// Where a word stands whole in the text, or markup spells it, in the text's order.
    pub fn places_of(&self, word: &Word) -> Result<Vec<Range<usize>>, Skipped> {
        let whole = word.matches(self.text_to_scan(word)?);
        let mut places: Vec<_> = whole.filter(|found| self.markup_name_at(found.start).is_none()).collect();
        let spelled =
            self.markup_names().iter().filter(|name| name.stands_for.iter().any(|own| word.is(own)));
        places.extend(spelled.map(|name| name.range.clone()));
        places.sort_by_key(|place| place.start);
        Ok(places)
    }

    pub fn parsed(&self) -> Result<(&str, &Outline), Skipped> {
        let text = self.text()?;
        let outline = self.outline.get_or_init(|| {
            let mut outline = (self.language.outline)(&self.path, text)?;
            if let Some(tree) = outline.tree.take().filter(|_| self.language.evidence.is_some()) {
                self.tree.put(tree);
            }
            Some(outline)
        });
        Ok((text, outline.as_ref().ok_or_else(|| self.skipped("it took too long to parse"))?))
    }

    /// `None` for a language that has only an outline.
    pub fn tree(&self) -> Option<Tree> {
        self.tree.get().or_else(|| {
            let tree = (self.language.evidence?.parse)(&self.path, self.text().ok()?)?;
            self.tree.put(tree.clone());
            Some(tree)
        })
    }

    /// What a language has worked out from this text, kept for as long as the text is. There is one of each type.
    pub(crate) fn derived<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        let mut all = self.derived.lock().unwrap_or_else(PoisonError::into_inner);
        all.iter().find_map(|known| known.clone().downcast().ok()).unwrap_or_else(|| {
            let made = Arc::new(make());
            all.push(made.clone());
            made
        })
    }

    pub fn computed_names(&self) -> &[Computed] {
        let find = || Some(computed::find(self.text().ok()?, &self.language.evidence?.reflection));
        self.computed_names.get_or_init(|| find().unwrap_or_default())
    }

    /// Whether what was read, if anything, is still what the disk holds.
    pub fn is_current(&self) -> bool {
        let Some((_, stamp)) = self.content.get() else { return true };
        self.path.symlink_metadata().is_ok_and(|metadata| Some(Stamp::of(&metadata)) == *stamp)
    }

    /// It fails for a notebook of another language, in which no code can be examined.
    pub fn code(&self) -> Result<&str, Skipped> {
        let text = self.text()?;
        if notebook::is_foreign(&self.path, text) { Err(self.skipped(notebook::FOREIGN)) } else { Ok(text) }
    }

    pub fn unserved(&self) -> Skipped {
        self.skipped(&format!(
            "no language server reads .{} files",
            self.path.extension().unwrap_or_default().display()
        ))
    }

    pub fn skipped(&self, reason: &str) -> Skipped {
        Skipped { file: self.path.clone(), reason: reason.to_owned() }
    }
}

impl Content {
    fn of(path: &Path, bytes: &[u8]) -> Self {
        let Decoded { text, is_lossy, .. } = decode(bytes);
        // UTF-16 with no byte order mark can be valid UTF-8, in which no search would find a word.
        let is_misread = text.bytes().take(2).any(|byte| byte == 0);
        match is_notebook(path) {
            _ if is_lossy || is_misread => Self::Undecodable(text.into()),
            true => Notebook::read(&text)
                .map_or_else(|| Self::Undecodable(text.to_string()), |it| Self::Text(it.text())),
            false => Self::Text(text.into()),
        }
    }
}

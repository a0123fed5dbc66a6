//! Places in files, and how they are shown.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp::read::{Excerpt, Excerpts};
use protocol::position::{byte_offset, utf16_len};
use protocol::{Position, Result, Shown};
use serde::Serialize;

use crate::Context;

const TEXT_BYTES_BEFORE: usize = 80;
const TEXT_BYTES: usize = 200;

/// A position in a file whose path is canonical, so that paths compare as bytes.
#[derive(Debug, Clone)]
pub struct Spot {
    pub file: Arc<Path>,
    pub position: Position,
}

impl Spot {
    pub fn new(file: impl Into<Arc<Path>>, position: Position) -> Self {
        Self { file: file.into(), position }
    }

    pub(crate) fn moved_to(&self, position: Position) -> Self {
        Self { file: self.file.clone(), position }
    }

    pub(crate) fn line_start(&self) -> Self {
        self.moved_to(Position { character: 0, ..self.position })
    }

    fn key(&self) -> (&[u8], Position) {
        (self.file.as_os_str().as_encoded_bytes(), self.position)
    }
}

impl PartialEq for Spot {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Spot {}

impl PartialOrd for Spot {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Spot {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl Hash for Spot {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub start: Spot,
    pub end: Position,
}

impl Span {
    /// Whether it is as wide as a name.
    pub fn fits(&self, name: &str) -> bool {
        let start = self.start.position;
        self.end == Position { character: start.character.saturating_add(utf16_len(name)), ..start }
    }
}

/// A spot as users see it.
#[derive(Debug, Clone, Serialize)]
pub struct Location {
    pub file: Shown,
    /// In a notebook, the cell within which `line` is counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cell: Option<u32>,
    pub line: u32,
    pub column: u32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub external: bool,
    /// What `file` is relative to, where there are several roots.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<Shown>,
}

impl Context {
    pub fn location(&self, spot: &Spot) -> Location {
        let root = self.root_of(&spot.file);
        let (cell, line) = self.line_number(&spot.file, spot.position.line);
        Location {
            file: self.show(&spot.file),
            cell,
            line,
            column: spot.position.character.saturating_add(1),
            external: root.is_none(),
            root: root.filter(|_| self.roots().len() > 1).map(|root| Shown::line(root.display())),
        }
    }

    /// `file:line:column`.
    pub fn describe(&self, spot: &Spot) -> String {
        let Location { line, column, .. } = self.location(spot);
        format!("{}:{line}:{column}", self.label_at(spot))
    }

    /// The text of each spot's line, clipped around the spot.
    pub async fn line_texts(&self, spots: &[Spot]) -> Result<Vec<Shown>> {
        let text = |(spot, excerpt): (&Spot, Result<Option<Excerpt>>)| {
            excerpt.ok().flatten().map(|excerpt| snippet(&excerpt, spot.position)).unwrap_or_default()
        };
        Ok(spots.iter().zip(self.excerpts(spots).await?).map(text).collect())
    }

    /// The text of each spot's line, and the lines that follow it for as long as they are indented further.
    pub async fn blocks(&self, spots: &[Spot], count: u32) -> Result<Vec<(Shown, Vec<Shown>)>> {
        let below = |spot: &Spot, step| {
            spot.moved_to(Position { line: spot.position.line.saturating_add(step), character: 0 })
        };
        let wanted = |spot: &Spot| {
            Vec::from_iter([spot.clone()].into_iter().chain((0..=count).map(|step| below(spot, step))))
        };
        let excerpts = self.excerpts(&Vec::from_iter(spots.iter().flat_map(wanted))).await?;
        let indent = |text: &str| text.len() - text.trim_start().len();
        let block = |(spot, lines): (&Spot, &[Result<Option<Excerpt>>])| {
            let mut lines = lines.iter().map_while(|line| line.as_ref().ok()?.as_ref());
            let text = lines.next().map(|line| snippet(line, spot.position)).unwrap_or_default();
            let mut texts = lines.map(|line| line.text.trim_end());
            let own = texts.next().map_or(0, indent);
            let following = texts.take_while(|text| indent(text) > own);
            (text, following.map(|text| Shown::line(text).clipped(TEXT_BYTES)).collect())
        };
        Ok(spots.iter().zip(excerpts.chunks(count as usize + 2)).map(block).collect())
    }

    pub(crate) async fn excerpts(&self, spots: &[Spot]) -> Result<Vec<Result<Option<Excerpt>>>> {
        if spots.is_empty() {
            return Ok(Vec::new());
        }
        let mut files = by_file(spots);
        self.learn_notebooks(files.iter().map(|(file, _)| file)).await?;
        let in_cells = |(file, positions): &(PathBuf, Vec<_>)| {
            let notebook = self.known_notebook(file)?;
            self.basis().files.insert(file.clone());
            Some(Ok(lsp::read::cut(&notebook.text, positions)))
        };
        let in_cells = Vec::from_iter(files.iter().map(in_cells));
        let counts: Vec<_> = files.iter().map(|(_, positions)| positions.len()).collect();
        let spread = |(file, count): (Result<Vec<_>>, usize)| match file {
            Ok(lines) => lines.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error); count],
        };
        files.retain(|(file, _)| self.known_notebook(file).is_none());
        let on_disk = if files.is_empty() { Vec::new() } else { self.ask(Excerpts { files }).await? };
        let mut on_disk = on_disk.into_iter();
        Ok(in_cells
            .into_iter()
            .map_while(|lines| lines.or_else(|| on_disk.next()))
            .zip(counts)
            .flat_map(spread)
            .collect())
    }

    /// Fails as a tool would that quotes the file.
    pub(crate) async fn try_to_show(&self, file: &Path) -> Result<()> {
        let start = Spot::new(self.locate(file).await?.path, Position::default());
        self.excerpts(&[start]).await?.into_iter().try_for_each(|excerpt| excerpt.map(drop))
    }

    /// The words of an excerpt, with their columns. Besides Unicode's identifier characters, a word holds
    /// whatever the policy of the file's language allows in a name: `a$` is one in JavaScript, but not in Rust.
    /// A component or a template may hold any language's names.
    pub(crate) fn words<'a>(
        &'a self,
        file: &Path,
        excerpt: &'a Excerpt,
    ) -> impl Iterator<Item = (u32, &'a str)> + use<'a> {
        let text = excerpt.text.as_str();
        let own = lsp::language_of_source(file).filter(|_| self.stand_in_for(file).is_none());
        let languages = &self.layout.languages;
        let traits = move || {
            languages.iter().filter(move |it| own.is_none_or(|own| it.name == own)).map(|it| &it.traits)
        };
        let continues = move |c: char| {
            unicode_ident::is_xid_continue(c) || traits().any(|it| it.name_characters.contains(c))
        };
        let begins = move |c: char| traits().any(|it| it.name_prefixes.contains(c));
        let mut from = 0;
        std::iter::from_fn(move || {
            let start = from + text[from..].find(continues)?;
            from = text[start..].find(|c| !continues(c)).map_or(text.len(), |length| start + length);
            let start = text[..start].strip_suffix(begins).map_or(start, str::len);
            Some((excerpt.start + utf16_len(&text[..start]), &text[start..from]))
        })
    }

    /// The word that starts at each spot.
    pub(crate) async fn words_at(&self, spots: &[Spot]) -> Result<Vec<Option<String>>> {
        let word = |(spot, excerpt): (&Spot, Result<Option<Excerpt>>)| {
            let excerpt = excerpt.ok()??;
            self.words(&spot.file, &excerpt)
                .find(|(column, _)| *column == spot.position.character)
                .map(|(_, word)| word.to_owned())
        };
        Ok(spots.iter().zip(self.excerpts(spots).await?).map(word).collect())
    }
}

/// Groups neighbouring spots of one file, keeping their order.
pub(crate) fn by_file(spots: &[Spot]) -> Vec<(PathBuf, Vec<Position>)> {
    let groups = spots.chunk_by(|a, b| a.file.as_os_str() == b.file.as_os_str());
    groups
        .map(|group| (group[0].file.to_path_buf(), group.iter().map(|spot| spot.position).collect()))
        .collect()
}

/// An excerpt's text before and from a position.
pub(crate) fn split_at(excerpt: &Excerpt, position: Position) -> (&str, &str) {
    excerpt.text.split_at(byte_offset(&excerpt.text, position.character.saturating_sub(excerpt.start)))
}

fn snippet(excerpt: &Excerpt, position: Position) -> Shown {
    let (before, after) = split_at(excerpt, position);
    let before = before.trim_start();
    let is_cut =
        excerpt.start > 0 || (before.len() > TEXT_BYTES_BEFORE && before.len() + after.len() > TEXT_BYTES);
    let kept = if is_cut {
        &before[before.ceil_char_boundary(before.len().saturating_sub(TEXT_BYTES_BEFORE))..]
    } else {
        before
    };
    Shown::line(format!("{}{kept}{after}", if is_cut { "…" } else { "" }).trim()).clipped(TEXT_BYTES)
}

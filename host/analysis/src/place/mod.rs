//! Turns a place, as a caller gives it, into one spot. It never guesses between two.

mod by_name;
mod members;
mod name;

use std::path::PathBuf;

use lsp::read::Excerpt;
use messages::inspect::{ListDeclarations, Role};
pub(crate) use name::Name;
use protocol::position::{lines, utf16_len};
use protocol::{Code, Error, Position, Result};

use crate::gaps::some_of;
use crate::{Context, Spot};

/// Lines and columns start at 1.
#[derive(Debug, Clone, Default)]
pub struct Place {
    pub file: Option<PathBuf>,
    pub line: Option<u32>,
    pub column: Option<u32>,
    pub symbol: Option<String>,
}

#[derive(Debug, Clone, Hash)]
pub struct Target {
    pub language: String,
    /// The start of the name, if there is one.
    pub spot: Spot,
    pub name: Option<String>,
}

impl Context {
    pub(crate) async fn exact_target(&self, place: &Place) -> Result<Target> {
        let invalid = |message: &str| Err(Code::InvalidArgument.because(message));
        if place.line == Some(0) || place.column == Some(0) {
            return invalid("lines and columns start at 1");
        }
        let symbol = place.symbol.as_deref().map(str::trim);
        if symbol.is_some_and(|symbol| symbol.split('.').any(str::is_empty) || lines(symbol).count() > 1) {
            return invalid("`symbol` must be a name, or names joined by dots such as Cart.add");
        }
        let Some(file) = &place.file else {
            return match (symbol, place.line.or(place.column)) {
                // Files that the search passed over say nothing about the symbol that it found.
                (Some(symbol), None) => {
                    self.collect(async |cx| cx.by_name_anywhere(symbol).await).await.ignoring_gaps()
                }
                (_, Some(_)) => invalid("`line` and `column` need a `file`"),
                (None, None) => invalid("give `symbol`, or `file` with `line` and `column`"),
            };
        };
        let (given, (file, language)) = (file, self.locate_source(file).await?);
        let line = place.line.map_or(Ok(0), |line| self.line_in(&file, given, line))?;
        let position = Position { line, character: place.column.unwrap_or(1) - 1 };
        let spot = Spot::new(file, position);
        let excerpt = self.line_at(&spot).await?;
        let target = match (place.line, place.column, symbol) {
            (None, Some(_), _) => invalid("`column` needs a `line`"),
            (None, None, None) => invalid("give `line` and `column`, or `symbol`, with `file`"),
            (Some(_), Some(_), _) => self.by_position(language, spot, &excerpt, symbol),
            (Some(_), None, None) => self.by_line(language, spot, &excerpt).await,
            (line, None, Some(symbol)) => self.by_name_in(language, spot, line.is_some(), symbol).await,
        };
        self.respelled(target?).await
    }

    async fn line_at(&self, spot: &Spot) -> Result<Excerpt> {
        let excerpt = self.excerpts(std::slice::from_ref(spot)).await?.pop().transpose()?.flatten();
        excerpt.ok_or_else(|| {
            let line = spot.position.line + 1;
            Code::InvalidArgument.because(format!(
                "line {line} is past the end of {}. Check the line, or give `symbol`",
                self.label(&spot.file)
            ))
        })
    }

    fn by_position(
        &self,
        language: String,
        spot: Spot,
        excerpt: &Excerpt,
        symbol: Option<&str>,
    ) -> Result<Target> {
        let column = spot.position.character;
        if column > excerpt.line_length {
            return Err(Code::InvalidArgument.because(format!(
                "{} is past the end of its line, which has {} columns",
                self.describe(&spot),
                excerpt.line_length
            )));
        }
        let word = self
            .words(&spot.file, excerpt)
            .filter(|(start, word)| (*start..=start + utf16_len(word)).contains(&column))
            .last();
        let name = word.map(|(_, word)| word.to_owned());
        if let Some(symbol) = symbol.filter(|symbol| Some(Name::new(symbol).last) != name.as_deref()) {
            return Err(Code::InvalidArgument
                .because(format!("`{symbol}` is not at {}. Leave out `column`", self.describe(&spot))));
        }
        let character = word.map_or(column, |(start, _)| start);
        Ok(Target { language, spot: spot.moved_to(Position { character, ..spot.position }), name })
    }

    /// A line means what it declares, or else the only name on it.
    async fn by_line(&self, language: String, line: Spot, excerpt: &Excerpt) -> Result<Target> {
        let declared =
            self.inspect(&ListDeclarations { file: line.file.to_path_buf() }).await.unwrap_or_default();
        let on_line =
            declared.into_iter().filter(|declaration| declaration.position.line == line.position.line);
        let mut names: Vec<_> =
            on_line.map(|declaration| (declaration.name, line.moved_to(declaration.position))).collect();
        if names.is_empty() {
            let (words, spots): (Vec<_>, Vec<_>) = self
                .words(&line.file, excerpt)
                .filter(|(_, word)| !word.starts_with(|c: char| c.is_ascii_digit()))
                .map(|(character, word)| {
                    (word.to_owned(), line.moved_to(Position { character, ..line.position }))
                })
                .unzip();
            let syntax = self.classify(&spots).await?;
            let code =
                words.into_iter().zip(spots).zip(syntax).filter(|(_, syntax)| names_something(syntax.role));
            names = code.map(|(name, _)| name).collect();
        }
        let is_whole_line = utf16_len(&excerpt.text) == excerpt.line_length;
        let at = format!("{}:{}", self.label_at(&line), self.location(&line).line);
        match names.as_slice() {
            [(name, spot)] if is_whole_line => {
                Ok(Target { language, spot: spot.clone(), name: Some(name.clone()) })
            }
            [] => Err(Code::SymbolNotFound
                .because(format!("there is no name at {at}. Check the line, or give `symbol`"))),
            _ => Err(self.ambiguous(&format!("line {at}"), &names)),
        }
    }

    pub(crate) fn ambiguous(&self, what: &str, candidates: &[(String, Spot)]) -> Error {
        let listed =
            some_of(candidates.iter().map(|(name, spot)| format!("{name} at {}", self.describe(spot))));
        Code::AmbiguousSymbol.because(format!(
            "{what} could mean {listed}. Give one's name as `symbol`, with its `file`, `line` or `column` if need be"
        ))
    }
}

pub(crate) fn names_something(role: Role) -> bool {
    !matches!(role, Role::Text | Role::Quoted | Role::NotASymbol)
}

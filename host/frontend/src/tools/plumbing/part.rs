//! The arguments that choose some lines, by number or by symbol.

use std::path::PathBuf;

use analysis::{Extent, Passage, Place};
use protocol::{Code, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::spelling;

const MAX_SYMBOLS: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Part {
    file: Option<PathBuf>,
    #[schemars(range(min = 1))]
    start_line: Option<u32>,
    #[schemars(range(min = 1))]
    end_line: Option<u32>,
    symbol: Option<String>,
    /// An ambiguous symbol's error offers it.
    #[schemars(range(min = 1), extend("unlisted" = true))]
    column: Option<u32>,
    revision: Option<String>,
}

impl Part {
    /// Takes one line for the range, or to narrow the symbol.
    pub fn on_line(self, line: Option<u32>) -> Self {
        let end_line = self.end_line.or(line.filter(|_| self.symbol.is_none()));
        Self { start_line: self.start_line.or(line), end_line, ..self }
    }

    /// Each of `more` is a name, or `FILE:NAME`.
    pub fn passage(self, more: Vec<String>) -> Result<Passage> {
        let Self { file, start_line: line, end_line, symbol, column, revision } = self;
        let invalid = |message: &str| Err(Code::InvalidArgument.because(message));
        let place = |given: String| {
            let parts = spelling::place(&given);
            let text = |key| parts.get(key).and_then(|value| value.as_str());
            match text("file").zip(text("symbol")) {
                Some((file, name)) => {
                    Place { file: Some(file.into()), symbol: Some(name.into()), ..Place::default() }
                }
                None => Place { file: file.clone(), symbol: Some(given), ..Place::default() },
            }
        };
        let first = symbol.map(|symbol| Place { file: file.clone(), line, column, symbol: Some(symbol) });
        let has_stray_line = first.is_none() && line.is_some();
        let places = Vec::from_iter(first.into_iter().chain(more.into_iter().map(place)));
        let extent = match file {
            Some(file) if places.is_empty() => Extent::Lines {
                file,
                first: line.unwrap_or(1),
                last: end_line.unwrap_or(u32::MAX),
                is_numbered: line.or(end_line).is_some(),
            },
            None if places.is_empty() => return invalid("give `file`, `symbol`, or both"),
            _ if end_line.is_some() => return invalid("give `symbol` or `endLine`, not both"),
            _ if has_stray_line => return invalid("give `symbols` or `startLine`, not both"),
            _ if places.len() > MAX_SYMBOLS => {
                return Err(
                    Code::LimitExceeded.because(format!("give at most {MAX_SYMBOLS} symbols at a time"))
                );
            }
            _ => Extent::Symbols(places),
        };
        Ok(Passage { extent, revision })
    }
}

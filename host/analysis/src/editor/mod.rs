//! What an editor needs beyond the tools: ranges, its unsaved texts, and its servers' own answers.

mod edits;

use std::ops::Range;
use std::path::{Path, PathBuf};

pub use edits::{Changes, QuickFix, is_plain_text, quick_fixes};
use lsp::read::SavedTexts;
use protocol::ipc::SetUnsaved;
use protocol::position::utf16_len;
use protocol::{Code, Position, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::advice::Advised;
use crate::gaps::some_of;
use crate::server::document;
use crate::{Context, Spot};

/// A source file inside the boundary, by its canonical path. It need not be on disk.
#[derive(Debug, Clone)]
pub struct Source {
    pub file: PathBuf,
    pub language: String,
}

impl Context {
    /// Only the path is sent, so it can be asked of a buffer that must not be passed on.
    pub async fn source_at(&self, path: &Path) -> Result<Source> {
        let located = self.locate_planned(path).await?;
        // An editor's positions in a notebook would be those of its JSON.
        let language = located
            .language
            .filter(|_| !protocol::is_notebook(&located.path))
            .map(|own| self.language_at(&located.path, own))
            .ok_or_else(|| {
                Code::UnsupportedLanguage
                    .because(format!("{} is in none of the known languages", path.display()))
            })?;
        Ok(Source { file: located.path, language })
    }

    pub async fn saved_texts(&self, files: Vec<PathBuf>) -> Result<Vec<Result<String>>> {
        if files.is_empty() { Ok(Vec::new()) } else { self.ask(SavedTexts(files)).await }
    }

    /// `last` is the unsaved text that the supervisor is known to hold for the file, or else empty.
    pub async fn set_unsaved(&self, file: &Path, last: &str, text: Option<&str>) -> Result<()> {
        let kept = lsp::splice::common_ends(last, text.unwrap_or_default());
        let text = text.map(|text| text[kept.0..text.len() - kept.1].into());
        self.ask(SetUnsaved { file: file.into(), text, kept }).await
    }

    /// Differs between two calls if a saved file has changed that a language server's answers rest on.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Keeps what was remembered of earlier texts from answering. `sent` counts all of the connection's.
    pub fn after_unsaved_texts(mut self, sent: u64) -> Self {
        self.revision += sent;
        self
    }

    /// The name that starts at each spot. Where none does, the range is empty.
    pub async fn name_ranges(&self, spots: &[Spot]) -> Result<Vec<Range<Position>>> {
        let range = |(spot, word): (&Spot, Option<String>)| {
            if protocol::is_notebook(&spot.file) {
                return Range::default();
            }
            let (start, width) = (spot.position, word.as_deref().map_or(0, utf16_len));
            start..Position { character: start.character.saturating_add(width), ..start }
        };
        let in_cells = Vec::from_iter(spots.iter().filter(|spot| protocol::is_notebook(&spot.file)));
        if !in_cells.is_empty() {
            let places = some_of(in_cells.iter().map(|spot| self.describe(spot)));
            self.add_gap(format!("A place in a notebook leads to the top of its file: {places}."));
        }
        Ok(spots.iter().zip(self.words_at(spots).await?).map(range).collect())
    }

    /// One request about a file. `params` is an object, to which the document is added.
    pub async fn ask_server<T: DeserializeOwned>(
        &self,
        Source { file, language }: &Source,
        method: &str,
        mut params: Value,
    ) -> Result<T> {
        params["textDocument"] = document(file).1["textDocument"].take();
        self.server(language, file).call(method, (file, params), Vec::new()).await
    }

    /// A file's diagnostics as its server wrote them, without those that the project's own build would not give.
    pub async fn reported_diagnostics(&self, Source { file, language }: &Source) -> Result<Vec<Value>> {
        let server = self.server(language, file);
        let mut answers =
            server.batch::<Value>("textDocument/diagnostic", vec![document(file)], Vec::new()).await?;
        let mut report = answers.results.pop().transpose()?.unwrap_or_default();
        let Some(Value::Array(mut items)) = report.get_mut("items").map(Value::take) else {
            return Err(Code::ProviderFailed.because("the server's answer holds no list of diagnostics"));
        };
        let advised = Advised::new(answers.advice);
        items.retain(|item| !advised.drops_code(file, &item["code"].to_string().trim_matches('"').into()));
        if let Some(reason) = &self.traits(language).unchecked {
            self.add_gap(format!("There may be more errors: {reason}."));
        }
        Ok(items)
    }
}

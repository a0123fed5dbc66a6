//! Typed requests to one project's language server.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{GotoDefinitionResponse, Range, Uri};
use protocol::ipc::{Call, Relay};
use protocol::{Code, Position, Result, uri};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::context::parse;
use crate::spot::Span;
use crate::{Context, Spot};

#[derive(Clone)]
pub(crate) struct Server<'a> {
    pub cx: &'a Context,
    pub language: String,
    pub project: PathBuf,
    /// Texts that the server is to take for these files.
    pub overlay: Arc<Vec<(PathBuf, String)>>,
}

/// A location whose URI is left unparsed, since there may be thousands.
#[derive(serde::Deserialize)]
struct Reference {
    uri: String,
    range: Range,
}

/// A result for each call, and how many locations the boundary took out of them.
pub(crate) struct Answers<T> {
    pub results: Vec<Result<T>>,
    pub dropped: usize,
    pub advice: Value,
}

impl Context {
    /// The server for a file. One outside the roots is served with the first root.
    pub(crate) fn server(&self, language: &str, file: &Path) -> Server<'_> {
        let project = self.project_of(file).or(self.roots().first().map(PathBuf::as_path)).unwrap_or(file);
        Server {
            cx: self,
            language: language.into(),
            project: project.to_path_buf(),
            overlay: Arc::default(),
        }
    }
}

impl Server<'_> {
    pub async fn batch<T: DeserializeOwned>(
        &self,
        method: &str,
        calls: Vec<(&Path, Value)>,
        open: Vec<PathBuf>,
    ) -> Result<Answers<T>> {
        let is_apart = Vec::from_iter(calls.iter().map(|(file, _)| lsp::is_served_apart(file)));
        if !is_apart.contains(&true) || !is_apart.contains(&false) {
            return self.relay(method, calls, open).await;
        }
        // One request goes to one server, and a document must not take the other files to a slower one.
        let (apart, others) = calls.into_iter().partition(|(file, _)| lsp::is_served_apart(file));
        let Answers { results, dropped, advice } = self.relay(method, others, open.clone()).await?;
        let apart = self.relay(method, apart, open).await?;
        let mut parts = [results.into_iter(), apart.results.into_iter()];
        let results =
            is_apart.into_iter().filter_map(|is_apart| parts[usize::from(is_apart)].next()).collect();
        Ok(Answers { results, dropped: dropped + apart.dropped, advice })
    }

    async fn relay<T: DeserializeOwned>(
        &self,
        method: &str,
        mut calls: Vec<(&Path, Value)>,
        open: Vec<PathBuf>,
    ) -> Result<Answers<T>> {
        if let Some(reason) = self.cx.no_server(&self.language) {
            return Err(Code::UnsupportedLanguage.because(format!(
                "this needs a language server, and {reason}. Symbols, definitions and references still answer by syntax"
            )));
        }
        self.adapter().aim(self, calls.iter_mut().map(|(file, params)| (*file, params)).collect()).await?;
        let mut involved: Vec<&Path> = calls.iter().map(|(file, _)| *file).collect();
        involved.dedup();
        self.cx.learn_notebooks(involved.iter()).await?;
        let mut overlay = Vec::new();
        for (file, text) in &*self.overlay {
            overlay.push((file.clone(), self.cx.imagined(file, text, true).await?));
        }
        let imagined = self.overlay.iter().map(|(file, _)| file);
        let files =
            Vec::from_iter(involved.iter().copied().chain(open.iter().chain(imagined).map(PathBuf::as_path)));
        let is_plain = self.are_plain(&files).await?;
        let calls = calls.into_iter().map(|(_, params)| Call { method: method.into(), params }).collect();
        let request = Relay {
            language: self.language.clone(),
            project: self.project.clone(),
            open: open.clone(),
            overlay,
            is_plain,
            calls,
        };
        let relayed = self.cx.ask(request).await?;
        // Only a notice about a configuration file asks which files were involved.
        let open = open.iter().filter(|_| relayed.notices.iter().any(|notice| notice.file.is_some()));
        involved.extend(open.map(PathBuf::as_path));
        self.cx.note().hear(relayed.notices, involved.into_iter());
        Ok(Answers {
            results: relayed.results.into_iter().map(|result| parse(&result?)).collect(),
            dropped: relayed.dropped,
            advice: relayed.advice,
        })
    }

    /// One call. Whatever the boundary drops from its answer is a gap.
    pub async fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        call: (&Path, Value),
        open: Vec<PathBuf>,
    ) -> Result<T> {
        let mut answers = self.batch(method, vec![call], open).await?;
        self.cx.note().drop_locations(answers.dropped);
        answers.results.pop().unwrap_or_else(|| parse(serde_json::value::RawValue::NULL))
    }

    /// Starts the server, so that it loads while the inspector works.
    pub async fn warm_up(&self) -> Result<()> {
        self.batch::<()>("", Vec::new(), Vec::new()).await.map(drop)
    }

    /// A request that answers with places, in the server's order.
    pub async fn spans(&self, method: &str, spot: &Spot, open: Vec<PathBuf>) -> Result<Vec<Span>> {
        Ok(spans_of(self.call(method, at(spot), open).await?))
    }

    pub async fn definition(&self, spot: &Spot) -> Result<Vec<Span>> {
        let mut spans = self.spans("textDocument/definition", spot, Vec::new()).await?;
        self.adapter().trim(self, spans.iter_mut().collect()).await?;
        Ok(spans)
    }

    pub async fn references(&self, spot: &Spot, open: Vec<PathBuf>) -> Result<Vec<Span>> {
        let (file, mut params) = at(spot);
        params["context"] = json!({"includeDeclaration": true});
        let found: Option<Vec<Reference>> =
            self.call("textDocument/references", (file, params), open).await?;
        let mut spans = Vec::new();
        // The references in one file come together, and share its path.
        for in_file in found.unwrap_or_default().chunk_by(|a, b| a.uri == b.uri) {
            let Some(file) = uri::to_path(&in_file[0].uri).map(Arc::<Path>::from) else { continue };
            let span = |it: &Reference| Span {
                start: Spot::new(file.clone(), position(it.range.start)),
                end: position(it.range.end),
            };
            spans.extend(in_file.iter().map(span));
        }
        Ok(spans)
    }

    /// The definitions of many spots. One that the server fails on has none.
    pub async fn definitions(&self, spots: &[Spot]) -> Result<Vec<Vec<Span>>> {
        let mut found: Vec<_> =
            self.with_memo("definition", |known| spots.iter().map(|spot| known.get(spot).cloned()).collect());
        let unknown: Vec<usize> = (0..spots.len()).filter(|&index| found[index].is_none()).collect();
        if !unknown.is_empty() {
            let calls = unknown.iter().map(|&index| at(&spots[index])).collect();
            let answers = self.batch("textDocument/definition", calls, Vec::new()).await?;
            for (&index, result) in unknown.iter().zip(answers.results) {
                found[index] = result.ok().map(spans_of);
            }
            let fresh =
                found.iter_mut().enumerate().filter(|(index, _)| unknown.binary_search(index).is_ok());
            self.adapter()
                .trim(self, fresh.filter_map(|(_, spans)| spans.as_mut()).flatten().collect())
                .await?;
            self.remember(
                "definition",
                unknown.iter().filter_map(|&index| Some((spots[index].clone(), found[index].clone()?))),
            );
        }
        Ok(found.into_iter().map(Option::unwrap_or_default).collect())
    }
}

pub(crate) fn document(file: &Path) -> (&Path, Value) {
    (file, json!({"textDocument": {"uri": uri::from_path(file)}}))
}

pub(crate) fn at(spot: &Spot) -> (&Path, Value) {
    let (file, mut params) = document(&spot.file);
    params["position"] = json!(spot.position);
    (file, params)
}

pub(crate) fn position(position: lsp_types::Position) -> Position {
    Position { line: position.line, character: position.character }
}

pub(crate) fn span(uri: &Uri, range: Range) -> Option<Span> {
    Some(Span {
        start: Spot::new(uri::to_path(uri.as_str())?, position(range.start)),
        end: position(range.end),
    })
}

pub(crate) fn spans_of(response: Option<GotoDefinitionResponse>) -> Vec<Span> {
    match response {
        None => Vec::new(),
        Some(GotoDefinitionResponse::Scalar(one)) => span(&one.uri, one.range).into_iter().collect(),
        Some(GotoDefinitionResponse::Array(all)) => {
            all.iter().filter_map(|one| span(&one.uri, one.range)).collect()
        }
        Some(GotoDefinitionResponse::Link(links)) => {
            links.iter().filter_map(|link| span(&link.target_uri, link.target_selection_range)).collect()
        }
    }
}

//! The declarations of a file, and those of the workspace by name.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use lsp_types::{DocumentSymbolResponse, SymbolKind};
use messages::coverage::Mention;
use messages::inspect::{Declaration, FindDeclarations, ListDeclarations, Scope, Skipped};
use messages::names::Fit;
use protocol::{Code, Position, Result};

use crate::place::Name;
use crate::scope::within;
use crate::server::{Server, document, position};
use crate::{Context, Spot};

const FILES_PER_BATCH: usize = 64;

#[derive(Debug, Clone, Hash)]
pub struct Symbol {
    pub name: String,
    pub kind: String,
    /// The enclosing symbols' names, outermost first.
    pub containers: Vec<String>,
    pub spot: Spot,
    /// The whole declaration.
    pub extent: std::ops::Range<Position>,
}

impl Symbol {
    pub fn qualified_name(&self) -> String {
        [&self.containers[..], std::slice::from_ref(&self.name)].concat().join(".")
    }
}

impl From<&Declaration> for Spot {
    fn from(declaration: &Declaration) -> Self {
        Self::new(declaration.file.as_path(), declaration.position)
    }
}

impl From<Declaration> for Symbol {
    fn from(Declaration { file, name, containers, kind, position, extent, .. }: Declaration) -> Self {
        Self { name, kind, containers, spot: Spot::new(file, position), extent }
    }
}

impl From<Symbol> for Declaration {
    fn from(Symbol { name, kind, containers, spot, extent }: Symbol) -> Self {
        Self {
            file: spot.file.to_path_buf(),
            name,
            owner: None,
            member: !containers.is_empty(),
            containers,
            kind,
            position: spot.position,
            extent,
        }
    }
}

pub async fn document_symbols(cx: &Context, file: &Path) -> Result<Vec<Symbol>> {
    let (file, language) = cx.locate_source(file).await?;
    if !cx.falls_back(&language) {
        let outline = cx.server(&language, &file).outline(&file).await;
        if !cx.gave_up_on(&outline) {
            return outline;
        }
    }
    Ok(cx.inspect(&ListDeclarations { file }).await?.into_iter().map(Into::into).collect())
}

/// The inspector finds the files, since a server searches only loaded projects and caps its list.
pub async fn workspace_symbols(cx: &Context, query: &str) -> Result<Vec<Symbol>> {
    let query = Name::new(query.trim());
    let (qualifier, name) = (query.qualifiers.join("."), query.last);
    if name.is_empty() {
        return Err(Code::InvalidArgument.because("`query` must hold part of a name"));
    }
    let projects = cx.workspace_projects().await?;
    let separate = cx.separate_projects(&projects, cx.focus.as_deref()).collect::<Vec<_>>();
    let mut symbols = Vec::new();
    // As with a name alone, separate checkouts answer only where the roots' own files do not.
    for projects in [projects.clone(), cx.with_submodules(separate).await?] {
        let projects = within(&projects, &Vec::from_iter(cx.places_under(None).await?));
        if projects.is_empty() {
            continue;
        }
        cx.note_unparsed(&projects, Mention::Part(name.into())).await?;
        for language in cx.all_languages() {
            let scope = Scope { language: language.into(), projects: projects.clone() };
            let mut declared = cx
                .search(&scope, FindDeclarations { scope: scope.clone(), name: name.into(), substring: true })
                .await?;
            let mut fits = query.fits(cx, &declared).await?.into_iter();
            declared.retain(|found| {
                (fits.next() > Some(Fit::No) || found.containers.join(".").ends_with(&qualifier))
                    && cx.focus.as_ref().is_none_or(|dir| found.file.starts_with(dir))
            });
            symbols.extend(as_the_server_sees(cx, language, declared).await?);
        }
        if !symbols.is_empty() {
            break;
        }
    }
    let folded = name.to_lowercase();
    symbols.sort_by_cached_key(|symbol| {
        (symbol.name != name, !symbol.name.to_lowercase().starts_with(&folded), symbol.spot.clone())
    });
    Ok(symbols)
}

/// The server's outline leaves out some members, so the inspector's list stands and takes the server's
/// kind where it has one.
async fn as_the_server_sees(cx: &Context, language: &str, declared: Vec<Declaration>) -> Result<Vec<Symbol>> {
    let Some(first) = declared.first() else { return Ok(Vec::new()) };
    if cx.falls_back(language) {
        return Ok(declared.into_iter().map(Into::into).collect());
    }
    let server = cx.server(language, &first.file);
    let files: Vec<_> =
        declared.iter().map(|found| found.file.as_path()).collect::<BTreeSet<_>>().into_iter().collect();
    let mut outlined = HashMap::new();
    for batch in files.chunks(FILES_PER_BATCH) {
        let calls = batch.iter().map(|file| document(file)).collect();
        let answers = server.batch("textDocument/documentSymbol", calls, Vec::new()).await;
        if cx.gave_up_on(&answers) {
            break;
        }
        for (file, result) in batch.iter().zip(answers?.results) {
            match result {
                Ok(response) => outlined
                    .extend(flatten(file, response).into_iter().map(|symbol| (symbol.spot.clone(), symbol))),
                Err(error) => cx.note().skip([Skipped { file: file.to_path_buf(), reason: error.message }]),
            }
        }
    }
    let symbol = |own: Symbol| outlined.remove(&own.spot).unwrap_or(own);
    Ok(declared.into_iter().map(Symbol::from).map(symbol).collect())
}

impl Server<'_> {
    pub async fn outline(&self, file: &Path) -> Result<Vec<Symbol>> {
        Ok(flatten(file, self.call("textDocument/documentSymbol", document(file), Vec::new()).await?))
    }
}

fn flatten(file: &Path, response: Option<DocumentSymbolResponse>) -> Vec<Symbol> {
    let start = Spot::new(file, Position::default());
    let symbol = |name, kind, containers, at: lsp_types::Range, extent: lsp_types::Range| Symbol {
        name,
        kind: kind_name(kind),
        containers,
        spot: start.moved_to(position(at.start)),
        extent: position(extent.start)..position(extent.end),
    };
    let mut symbols = Vec::new();
    match response {
        None => {}
        Some(DocumentSymbolResponse::Flat(all)) => symbols.extend(all.into_iter().map(|one| {
            symbol(
                one.name,
                one.kind,
                one.container_name.into_iter().collect(),
                one.location.range,
                one.location.range,
            )
        })),
        Some(DocumentSymbolResponse::Nested(top)) => {
            let mut pending: Vec<_> = top.into_iter().map(|one| (one, Vec::new())).collect();
            while let Some((one, containers)) = pending.pop() {
                let inner = [containers.clone(), vec![one.name.clone()]].concat();
                pending.extend(one.children.into_iter().flatten().map(|child| (child, inner.clone())));
                symbols.push(symbol(one.name, one.kind, containers, one.selection_range, one.range));
            }
        }
    }
    symbols.sort_by_key(|symbol| (symbol.spot.position, symbol.containers.len()));
    symbols
}

pub(crate) fn kind_name(kind: SymbolKind) -> String {
    format!("{kind:?}").to_lowercase()
}

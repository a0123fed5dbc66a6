//! Declarations as the tools show them, and those of the workspace that some words describe.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use lsp_types::{DocumentSymbolResponse, SymbolKind};
use messages::coverage::Mention;
use messages::find::{Breadth, Described, FindByWords, Likeness, is_data};
use messages::inspect::{Declaration, ListDeclarations, Project, Scope, Skipped};
use messages::names::Fit;
use protocol::{Code, Position, Result};

use crate::place::Name;
use crate::scope::within;
use crate::server::{Server, document, position};
use crate::{Context, Spot};

const FILES_PER_BATCH: usize = 64;
const MAX_QUERY_BYTES: usize = 300;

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

#[derive(Debug, Clone, Hash)]
pub struct Ranked {
    pub symbol: Symbol,
    /// A line of its doc comment, if that is why it was found.
    pub doc: Option<String>,
    pub has_every_word: bool,
}

/// The inspector finds the files, since a server searches only loaded projects and caps its list.
pub async fn workspace_symbols(cx: &Context, query: &str) -> Result<Vec<Ranked>> {
    if query.len() > MAX_QUERY_BYTES {
        return Err(
            Code::LimitExceeded.because(format!("`query` is over {MAX_QUERY_BYTES} bytes. Give a few words"))
        );
    }
    let whole = query.trim();
    let is_phrase = whole.contains(|c: char| c.is_whitespace() || c == '/');
    let query =
        if is_phrase { Name { whole, qualifiers: Vec::new(), last: whole } } else { Name::new(whole) };
    if query.last.is_empty() {
        return Err(Code::InvalidArgument.because("`query` must hold part of a name, or some words"));
    }
    let own = cx.workspace_projects().await?;
    let separate = cx.separate_projects(&own, cx.focus.as_deref()).collect::<Vec<_>>();
    let under = Vec::from_iter(cx.places_under(None).await?);
    let groups = [within(&own, &under), within(&cx.with_submodules(separate).await?, &under)];
    // One who gives a name wants paths and comments only if no name fits.
    let passes = if is_phrase {
        [Breadth::BeyondNames, Breadth::MostWords]
    } else {
        [Breadth::Names, Breadth::BeyondNames]
    };
    // As with a name alone, separate checkouts answer only where the roots' own files do not.
    for breadth in passes {
        for projects in groups.iter().filter(|projects| !projects.is_empty()) {
            let found = described_in(cx, projects, &query, breadth).await?;
            if !found.is_empty() {
                return Ok(found);
            }
        }
    }
    Ok(Vec::new())
}

async fn described_in(
    cx: &Context,
    projects: &[Project],
    query: &Name<'_>,
    breadth: Breadth,
) -> Result<Vec<Ranked>> {
    cx.note_unparsed(projects, Mention::Part(sure_parts(query.last))).await?;
    let (qualifier, mut all) = (query.qualifiers.join("."), Vec::new());
    for language in cx.all_languages() {
        let scope = Scope { language: language.into(), projects: projects.to_vec() };
        let roots = cx.roots().iter().cloned().collect();
        let request = FindByWords { scope: scope.clone(), roots, query: query.last.into(), breadth };
        let mut found = cx.search(&scope, request).await?;
        let declared = Vec::from_iter(found.iter().map(|found| found.declaration.clone()));
        let mut fits = query.fits(cx, &declared).await?.into_iter();
        found.retain(|Described { declaration, .. }| {
            (fits.next() > Some(Fit::No) || declaration.containers.join(".").ends_with(&qualifier))
                && cx.focus.as_ref().is_none_or(|dir| declaration.file.starts_with(dir))
        });
        let mut served = as_the_server_sees(cx, language, &found).await?;
        all.extend(found.into_iter().map(|Described { declaration, likeness, is_auxiliary, doc }| {
            // Among names that hold the words, a function or a class comes before a variable.
            let holds_words = (Likeness::Prefix..=Likeness::Words).contains(&likeness);
            let class = if holds_words { Likeness::Words } else { likeness };
            let rank =
                (likeness != Likeness::Exact, is_auxiliary, class, is_data(&declaration.kind), likeness);
            let (own, has_every_word) = (Symbol::from(declaration), likeness <= Likeness::Doc);
            (rank, Ranked { symbol: served.remove(&own.spot).unwrap_or(own), doc, has_every_word })
        }));
    }
    all.sort_by(|(a, one), (b, other)| (a, &one.symbol.spot).cmp(&(b, &other.symbol.spot)));
    Ok(all.into_iter().map(|(_, ranked)| ranked).collect())
}

/// What any text that fits a query holds. A phrase's words may end otherwise, and its short ones be missing.
fn sure_parts(query: &str) -> String {
    const SHORT_WORD_BYTES: usize = 4;
    const ENDING_BYTES: usize = 3;
    let words = Vec::from_iter(query.split([' ', '/']));
    if words.len() == 1 {
        return query.into();
    }
    let start = |word: &str| {
        word[..word.floor_char_boundary(SHORT_WORD_BYTES.max(word.len() - ENDING_BYTES))].to_owned()
    };
    let (long, short): (Vec<_>, Vec<_>) = words.into_iter().partition(|word| word.len() > SHORT_WORD_BYTES);
    let short = short.into_iter().filter(|_| long.is_empty()).max_by_key(|word| word.len());
    Vec::from_iter(long.into_iter().map(start).chain(short.map(String::from))).join(" ")
}

/// The server's outline leaves out some members, so the inspector's list stands and takes the server's
/// kind where it has one. Only a name that fits is worth opening its file for.
async fn as_the_server_sees(
    cx: &Context,
    language: &str,
    found: &[Described],
) -> Result<HashMap<Spot, Symbol>> {
    let mut outlined = HashMap::new();
    // Falling back is noted as a gap, so a language without a match is not asked about.
    let is_asked = || !cx.falls_back(language) && cx.adapter(language).outlines();
    let Some(first) = found.first().filter(|_| is_asked()) else { return Ok(outlined) };
    let server = cx.server(language, &first.declaration.file);
    let named = found.iter().filter(|found| found.likeness <= Likeness::Words);
    let files = Vec::from_iter(BTreeSet::from_iter(named.map(|found| found.declaration.file.as_path())));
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
    Ok(outlined)
}

impl Server<'_> {
    pub async fn outline(&self, file: &Path) -> Result<Vec<Symbol>> {
        if !self.adapter().outlines() && self.cx.root_of(file).is_some() {
            let declared = self.cx.inspect(&ListDeclarations { file: file.into() }).await?;
            return Ok(declared.into_iter().map(Into::into).collect());
        }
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

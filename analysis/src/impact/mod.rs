//! What a change to a symbol, a file or a range of commits would touch.

mod removed;
mod subject;
mod verdict;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use protocol::inspect::{Declaration, Role};
use protocol::usage::FindEnclosing;
use protocol::{Code, Result};
pub use subject::Subject;
pub use verdict::Safety;

use crate::spot::by_file;
use crate::{Context, Spot, Symbol, Target, audit};

const MAX_AUDITS: usize = 400;
/// Where no test lies within the depth asked for, the search for one goes this much further.
const MAX_TEST_DEPTH: u32 = 4;
const MAX_AUDITS_FOR_TESTS: usize = 30;

#[derive(Default)]
pub struct Impact {
    /// The symbols that change.
    pub symbols: Vec<Symbol>,
    /// The names that a range takes away and that code still uses.
    pub removed: BTreeSet<String>,
    pub references: BTreeSet<Spot>,
    pub unresolved: BTreeSet<Spot>,
    pub callers: Vec<Caller>,
    pub importers: BTreeSet<PathBuf>,
    pub tests: BTreeSet<PathBuf>,
    /// The files that use what changes, other than its own.
    pub dependants: BTreeSet<PathBuf>,
    pub safety: Safety,
    pub reasons: Vec<String>,
}

#[derive(Clone, Hash)]
pub struct Caller {
    pub symbol: Symbol,
    pub callee: Symbol,
    pub depth: u32,
}

pub async fn impact(cx: &Context, subject: Subject, depth: u32) -> Result<Impact> {
    let change = subject.resolve(cx).await?;
    let mut search =
        Search { cx, impact: Impact::default(), seen: BTreeSet::new(), reached: BTreeSet::new() };
    search.seen.extend(change.symbols.iter().map(|named| named.symbol.spot.clone()));
    search.impact.symbols = change.symbols.iter().map(|named| named.symbol.clone()).collect();
    search.impact.importers.clone_from(&change.importers);
    removed::find_uses(cx, &change.undeclared, &mut search.impact).await?;
    search.reached.extend(change.importers.iter().chain(&change.files).cloned());
    search.reached.extend(files_of(search.impact.references.iter()));

    let (mut frontier, mut audits) = (change.symbols, 0);
    for level in 1..=depth {
        let room = MAX_AUDITS.saturating_sub(audits);
        if frontier.len() > room {
            cx.note().add(format!(
                "Only {room} of the {} symbols at depth {level} were followed. Ask about fewer.",
                frontier.len()
            ));
            frontier.truncate(room);
        }
        audits += frontier.len();
        frontier = search.expand(cx, frontier, Some(level)).await?;
    }
    let mut room = MAX_AUDITS_FOR_TESTS;
    for _ in depth..MAX_TEST_DEPTH {
        if search.find_tests().await? || frontier.is_empty() {
            break;
        }
        frontier.truncate(room);
        room -= frontier.len();
        // This goes beyond the depth asked for, only to find a test.
        let further = cx.collect(async |cx| search.expand(cx, frontier, None).await).await;
        frontier = further.ignoring_gaps().unwrap_or_default();
    }
    search.find_tests().await?;

    let mut impact = search.impact;
    let users =
        impact.references.iter().map(|spot| spot.file.to_path_buf()).chain(impact.importers.iter().cloned());
    impact.dependants = users.filter(|file| !change.files.contains(file)).collect();
    (impact.safety, impact.reasons) = verdict::judge(cx, &impact, &change.files).await?;
    Ok(impact)
}

struct Named {
    symbol: Symbol,
    /// What the symbol's users spell.
    target: Target,
}

impl Named {
    fn new(language: &str, symbol: Symbol) -> Self {
        let target =
            Target { language: language.into(), spot: symbol.spot.clone(), name: Some(symbol.name.clone()) };
        Self { symbol, target }
    }

    /// A constructor runs where its class is named.
    fn declared(language: &str, declaration: Declaration) -> Self {
        let constructs =
            declaration.kind == "constructor" || (declaration.member && declaration.name == "__init__");
        let class = declaration.owner.filter(|_| constructs);
        let mut named = Self::new(language, declaration.into());
        if let Some(position) = class {
            (named.target.spot.position, named.target.name) =
                (position, named.symbol.containers.last().cloned());
        }
        named
    }
}

struct Search<'a> {
    cx: &'a Context,
    impact: Impact,
    seen: BTreeSet<Spot>,
    /// Every file on a path to what changes.
    reached: BTreeSet<PathBuf>,
}

impl Search<'_> {
    /// Returns the symbols that use these. Without a depth, only the files reached are recorded.
    async fn expand(&mut self, cx: &Context, symbols: Vec<Named>, depth: Option<u32>) -> Result<Vec<Named>> {
        let mut next = Vec::new();
        for Named { symbol: callee, target } in symbols {
            let audit = match audit(cx, &target).await {
                Err(error) if cx.is_late() || error.code == Code::SymbolNotFound => {
                    cx.note().add(format!("Not every symbol was followed: {}.", error.message));
                    continue;
                }
                other => other?,
            };
            let uses: Vec<_> = audit.verified.difference(&audit.declarations).cloned().collect();
            let roles: Vec<_> = cx.classify(&uses).await?.into_iter().map(|syntax| syntax.role).collect();
            let with_role = |wanted: fn(Role) -> bool| {
                uses.iter().zip(&roles).filter(move |(_, role)| wanted(**role)).map(|(spot, _)| spot)
            };
            self.reached.extend(files_of(uses.iter()));
            if depth == Some(1) {
                self.impact.importers.extend(
                    files_of(with_role(|role| role == Role::Import))
                        .filter(|file| *file != *callee.spot.file),
                );
                self.impact.references.extend(uses.iter().cloned());
                self.impact.unresolved.extend(audit.unresolved);
            }
            let code: Vec<_> = with_role(|role| role != Role::Declaration).cloned().collect();
            for declaration in cx.inspect(&FindEnclosing { files: by_file(&code) }).await? {
                let user = Named::declared(&target.language, declaration);
                if user.symbol.spot == callee.spot {
                    continue;
                }
                let caller = |depth| Caller { symbol: user.symbol.clone(), callee: callee.clone(), depth };
                self.impact.callers.extend(depth.map(caller));
                if self.seen.insert(user.symbol.spot.clone()) {
                    next.push(user);
                }
            }
        }
        Ok(next)
    }

    async fn find_tests(&mut self) -> Result<bool> {
        let reached = std::mem::take(&mut self.reached);
        let purposes = self.cx.purposes(reached.iter().map(PathBuf::as_path)).await?;
        self.impact.tests.extend(
            purposes
                .into_iter()
                .filter(|(_, purpose)| purpose.test && !purpose.fixture)
                .map(|(file, _)| file),
        );
        Ok(!self.impact.tests.is_empty())
    }
}

fn files_of<'a>(spots: impl Iterator<Item = &'a Spot>) -> impl Iterator<Item = PathBuf> {
    let mut files: Vec<&Path> = spots.map(|spot| &*spot.file).collect();
    files.dedup_by_key(|file| file.as_os_str());
    files.into_iter().map(Path::to_path_buf)
}

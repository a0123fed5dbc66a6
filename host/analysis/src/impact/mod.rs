//! What a change to a symbol, a file or a range of commits would touch.

mod compile;
mod evidence;
mod importers;
mod removed;
mod subject;
mod tests_to_run;
mod verdict;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use evidence::Followed;
use importers::Importers;
use messages::impact::{FindUsers, Part, Sort};
use messages::inspect::Role;
use protocol::{Code, Result};
pub use subject::Subject;
pub use verdict::Safety;

use crate::spot::by_file;
use crate::{Context, Covered, Diagnostic, Doubt, Spot, Status, Symbol, Target, count};

const MAX_LEDGERS: usize = 400;

pub struct Impact {
    pub touched: Touched,
    pub safety: Safety,
    pub reasons: Vec<String>,
    /// Before any gap is counted.
    pub status: Status,
}

#[derive(Default)]
pub struct Touched {
    /// The symbols that change.
    pub symbols: Vec<Symbol>,
    /// The names that a range takes away and that code still uses.
    pub removed: BTreeSet<String>,
    /// The errors that a range adds, at positions in its new texts.
    pub new_errors: Vec<Diagnostic>,
    pub references: BTreeSet<Spot>,
    pub unresolved: BTreeMap<Spot, Doubt>,
    /// Those of the symbols that change, and not of what leads to them.
    pub doubts: BTreeSet<Doubt>,
    pub callers: Vec<Caller>,
    pub importers: BTreeSet<PathBuf>,
    /// Those that reach it through uses, the nearest first.
    pub tests: Vec<PathBuf>,
    /// Where the uses were too many to follow: the other tests that import, at any remove, a file on the way.
    pub importing_tests: Vec<PathBuf>,
    /// The files that use what changes at any depth asked for, other than its own.
    pub dependants: BTreeSet<PathBuf>,
}

#[derive(Clone, Hash)]
pub struct Caller {
    pub symbol: Symbol,
    pub callee: Symbol,
    pub depth: u32,
}

pub async fn impact(cx: &Context, subject: Subject, depth: u32) -> Result<Impact> {
    let mut change = subject.resolve(cx).await?;
    let mut search = Search { room: MAX_LEDGERS, ..Search::default() };
    search.seen.extend(change.symbols.iter().map(|named| named.symbol.spot.clone()));
    search.touched.symbols = change.symbols.iter().map(|named| named.symbol.clone()).collect();
    // Code outside any declaration runs for whoever imports the file.
    for (language, file) in &change.modules {
        search.touched.importers.extend(search.importers.of(cx, language, file).await?);
    }
    removed::find_uses(cx, &change, &mut search.touched).await?;
    let Touched { importers, references, dependants, .. } = &mut search.touched;
    dependants.extend(importers.iter().cloned().chain(files_of(references.iter())));

    let mut frontier = std::mem::take(&mut change.symbols);
    for level in 1..=depth {
        frontier = search.expand(cx, frontier, Some(level)).await?;
    }
    let symbols = search.followed.len();
    let Search { touched, importers, .. } = &mut search;
    touched.new_errors = compile::new_errors(cx, &change, &touched.dependants, importers).await?;
    touched.dependants.extend(files_of(touched.new_errors.iter().map(|error| &error.spot)));

    search.reached.extend(search.touched.dependants.iter().chain(&change.files).cloned());
    search.find_tests(cx, frontier).await?;

    let Search { mut touched, followed, .. } = search;
    touched.dependants.retain(|file| !change.files.contains(file));
    let (safety, reasons) = verdict::judge(cx, &touched, &followed, &change.files, depth).await?;
    // A range that changes nothing has nothing to follow, and that is all there is to know of it.
    let covered = Covered::one(match symbols {
        0 => format!("Found no symbol to follow in {}", count(change.files.len(), "file")),
        _ => format!("Followed the uses of {} to depth {depth}", count(symbols, "symbol")),
    });
    Ok(Impact { touched, safety, reasons, status: Status::complete(covered) })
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

    fn declared(language: &str, Part { declaration, sort }: Part) -> Self {
        let class = declaration.owner.filter(|_| sort == Sort::Constructor);
        let mut named = Self::new(language, declaration.into());
        if let Some(position) = class {
            (named.target.spot.position, named.target.name) =
                (position, named.symbol.containers.last().cloned());
        }
        named
    }
}

#[derive(Default)]
struct Search {
    touched: Touched,
    importers: Importers,
    followed: Vec<Followed>,
    seen: BTreeSet<Spot>,
    /// The files on a path to what changes, among which tests are yet to be sought.
    reached: BTreeSet<PathBuf>,
    tests: BTreeSet<PathBuf>,
    /// The symbols for which there was no room or time.
    unfollowed: Vec<Named>,
    /// How many more symbols may be followed.
    room: usize,
}

impl Search {
    /// Returns the symbols that use these. Without a depth, only the files reached are recorded.
    async fn expand(&mut self, cx: &Context, symbols: Vec<Named>, depth: Option<u32>) -> Result<Vec<Named>> {
        let mut next = Vec::new();
        let mut pending = VecDeque::from_iter(symbols.into_iter().map(|named| (named, depth == Some(1))));
        while let Some((Named { symbol: callee, target }, is_changed)) = pending.pop_front() {
            if self.room == 0 || cx.is_late() {
                cx.add_gap(match self.room {
                    0 => format!("Only {MAX_LEDGERS} symbols were followed. Ask about fewer, or less deep."),
                    _ => {
                        "Time ran out before every symbol was followed. Ask about fewer, or less deep.".into()
                    }
                });
                self.unfollowed.push(Named { symbol: callee, target });
                self.unfollowed.extend(pending.into_iter().map(|(named, _)| named));
                break;
            }
            self.room -= 1;
            let uses = match evidence::uses(cx, &target).await {
                Err(error) if cx.is_late() || error.code == Code::SymbolNotFound => {
                    cx.add_gap(format!("Not every symbol was followed: {}.", error.message));
                    self.unfollowed.push(Named { symbol: callee, target });
                    continue;
                }
                other => other?,
            };
            let mut files = uses.files();
            let code = uses.spots(|found| !found.only_passes_on && found.role != Role::Declaration);
            let users = cx.inspect(&FindUsers { files: by_file(&code) }).await?;
            // What has no name, such as `export default memo(view)`, is used by importing its file.
            for module in &users.modules {
                if !cx.purposes([module.as_path()].into_iter()).await?[module].test {
                    files.extend(self.importers.of(cx, &target.language, module).await?);
                }
            }
            if is_changed {
                let imports = uses.spots(|found| found.role == Role::Import);
                self.touched
                    .importers
                    .extend(files_of(imports.iter()).filter(|file| *file != *callee.spot.file));
                self.touched.references.extend(uses.spots(|_| true));
                self.touched.doubts.extend(uses.open.values());
            }
            if depth.is_some() {
                self.touched.dependants.extend(files.iter().cloned());
                self.touched.unresolved.extend(uses.open.clone());
            }
            self.reached.extend(files);
            self.followed.push(Followed::new(callee.clone(), &uses, is_changed));
            for part in users.parts {
                let (sort, user) = (part.sort, Named::declared(&target.language, part));
                if user.symbol.spot == callee.spot {
                    continue;
                }
                let caller = |depth| Caller { symbol: user.symbol.clone(), callee: callee.clone(), depth };
                self.touched.callers.extend(depth.map(caller));
                match sort {
                    _ if !self.seen.insert(user.symbol.spot.clone()) => {}
                    // No call lies between a value and what it is made from, so it costs no depth.
                    // A test's own values lead to no other file.
                    Sort::Value if !tests_to_run::is_named_as_a_case(&user.symbol.spot.file) => {
                        pending.push_back((user, false))
                    }
                    Sort::Value | Sort::Plain | Sort::Constructor => next.push(user),
                }
            }
        }
        Ok(next)
    }
}

fn files_of<'a>(spots: impl Iterator<Item = &'a Spot>) -> impl Iterator<Item = PathBuf> {
    let mut files: Vec<&Path> = spots.map(|spot| &*spot.file).collect();
    files.dedup_by_key(|file| file.as_os_str());
    files.into_iter().map(Path::to_path_buf)
}

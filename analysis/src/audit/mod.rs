//! Complete references: every whole-word match of a symbol's names ends in one class.

mod identity;
mod verdict;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use identity::Identity;
use protocol::inspect::{Alias, FileMatches, FindDefaultImports, FindWordIn, Role, Scope, Syntax};
use protocol::ipc::Traits;
use protocol::{Code, Result};
use serde::Serialize;
use verdict::Class;

use crate::scope::spots_of;
use crate::server::Server;
use crate::{Context, Spot, Target};

/// A repository could chain aliases without end.
const MAX_ALIAS_SEARCHES: usize = 500;

pub struct Audit {
    pub name: String,
    pub declarations: BTreeSet<Spot>,
    pub verified: BTreeSet<Spot>,
    pub unresolved: BTreeSet<Spot>,
    pub tally: Tally,
    /// Checkouts under the roots, such as worktrees, that answer for themselves.
    pub separate_projects: usize,
    /// The files that hold a match.
    pub(crate) files: Vec<PathBuf>,
}

/// The matches that are not uses.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Tally {
    pub other_symbols: usize,
    pub comments_and_strings: usize,
}

struct Auditor<'a> {
    cx: &'a Context,
    server: Server<'a>,
    scope: Scope,
    traits: &'a Traits,
    symbol: Identity,
    /// What the server gave as references.
    hits: BTreeSet<Spot>,
    classes: BTreeMap<Spot, Class>,
    /// Variables that copy the symbol, as `b` in `const { a: b } = x`, and imports that stand for it.
    bindings: BTreeSet<Spot>,
    /// Properties that export the symbol, as `b` in `exports.b = a`. A definition stops at them.
    exports: HashSet<Spot>,
    searched: HashSet<Search>,
    files: BTreeSet<PathBuf>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Search {
    Everywhere(String),
    InFile(PathBuf, String),
    DefaultImports(PathBuf),
}

pub async fn audit(cx: &Context, target: &Target) -> Result<Audit> {
    if cx.falls_back(&target.language) {
        return crate::syntactic::audit(cx, target).await;
    }
    let name = target.name.as_ref().ok_or_else(|| {
        Code::SymbolNotFound.because(format!(
            "there is no name at {}. Check the column, or give `symbol`",
            cx.describe(&target.spot)
        ))
    })?;
    let server = cx.server(&target.language, &target.spot.file);
    let text_search = async {
        let scope = Scope {
            language: target.language.clone(),
            projects: cx.projects_around(&target.spot.file).await?,
        };
        Ok((cx.find_word(&scope, name).await?, scope))
    };
    let (definition, (mut matches, scope)) = tokio::try_join!(server.definition(&target.spot), text_search)?;
    let symbol = Identity::find(cx, name, &definition, &matches).await?;
    let mut searched = HashSet::from([Search::Everywhere(name.clone())]);
    if searched.insert(Search::Everywhere(symbol.name.clone())) {
        matches.extend(cx.find_word(&scope, &symbol.name).await?);
    }
    let (hits, classes, bindings, exports, files) = Default::default();
    let traits = cx.traits(&target.language);
    let mut auditor =
        Auditor { cx, server, scope, traits, symbol, hits, classes, bindings, exports, searched, files };
    auditor.run(target, matches).await?;
    auditor.finish(target).await
}

impl Auditor<'_> {
    async fn run(&mut self, target: &Target, mut matches: Vec<FileMatches>) -> Result<()> {
        self.files.extend(matches.iter().map(|file| file.file.clone()));
        // The parse that finds aliases overlaps with the server's search.
        let candidates = alias_candidates(&matches);
        (self.hits, _) = tokio::try_join!(self.ask_server(target), self.cx.classify(&candidates))?;
        self.recheck_hits().await?;

        let mut pending: Vec<_> =
            self.symbol.nameless_module().map(Search::DefaultImports).into_iter().collect();
        let mut settled = Vec::new();
        loop {
            self.settle(matches.iter().flat_map(spots_of).collect()).await?;
            let (candidates, exports) = (alias_candidates(&matches), self.exports.len());
            for (spot, syntax) in candidates.iter().zip(self.cx.classify(&candidates).await?) {
                pending.extend(self.follow(spot, syntax));
            }
            settled.append(&mut matches);
            if self.exports.len() > exports {
                // What led to a new export passed for another symbol, so it is judged again.
                self.classes.retain(|_, class| *class != Class::Other);
                matches = std::mem::take(&mut settled);
            }
            while let Some(search) = pending.pop() {
                if self.searched.len() > MAX_ALIAS_SEARCHES {
                    self.cx.note().add(format!("The symbol has over {MAX_ALIAS_SEARCHES} exported aliases, and the rest were not followed."));
                    break;
                }
                self.search(search, &mut matches, &mut pending).await?;
            }
            if matches.is_empty() {
                return Ok(());
            }
            self.files.extend(matches.iter().map(|file| file.file.clone()));
        }
    }

    /// Servers search only the projects of open files, and from an alias only that alias.
    async fn ask_server(&self, target: &Target) -> Result<BTreeSet<Spot>> {
        let mut hits = BTreeSet::new();
        let mut open: Vec<_> = self.files.iter().cloned().collect();
        let own =
            self.symbol.declarations.iter().filter(|spot| self.symbol.is_named && self.is_own(&spot.file));
        for spot in own.chain([&target.spot]) {
            if !hits.contains(spot) {
                let found = self.server.references(spot, std::mem::take(&mut open)).await?;
                hits.extend(
                    found
                        .into_iter()
                        .map(|span| span.start)
                        .filter(|hit| !self.is_in_separate_project(&hit.file)),
                );
            }
        }
        Ok(hits)
    }

    fn is_in_separate_project(&self, file: &Path) -> bool {
        let is_separate = |dir: &Path| !self.scope.projects.iter().any(|project| project.dir == dir);
        self.cx.project_of(file).is_some_and(is_separate) && !self.symbol.is_declared_in(file)
    }

    fn is_own(&self, file: &Path) -> bool {
        self.cx.is_own(&self.scope.language, file)
    }

    /// The searches that a match calls for, if it gives the symbol another name.
    fn follow(&mut self, spot: &Spot, syntax: Syntax) -> Vec<Search> {
        let class = self.classes.get(spot).copied();
        if !matches!(class, Some(Class::Use | Class::Unresolved)) {
            return Vec::new();
        }
        let is_use = class == Some(Class::Use);
        let mut searches = Vec::from_iter(
            (is_use && syntax.default_export).then(|| Search::DefaultImports(spot.file.to_path_buf())),
        );
        if let Some(alias) = syntax.alias {
            self.exports.extend((is_use && syntax.role == Role::Name).then(|| spot.moved_to(alias.position)));
            self.bindings.extend(is_use.then(|| spot.moved_to(alias.position)));
            searches.push(search_for(&spot.file, Alias { exported: alias.exported && is_use, ..alias }));
        }
        searches
    }

    async fn search(
        &mut self,
        search: Search,
        matches: &mut Vec<FileMatches>,
        pending: &mut Vec<Search>,
    ) -> Result<()> {
        match search {
            Search::InFile(_, word) if self.searched.contains(&Search::Everywhere(word.clone())) => {}
            Search::InFile(file, word) => {
                let positions = self.cx.inspect(&FindWordIn { file: file.clone(), word }).await?;
                let is_new = |position: &_| !self.classes.contains_key(&Spot::new(file.as_path(), *position));
                let positions: Vec<_> = positions.into_iter().filter(is_new).collect();
                if !positions.is_empty() {
                    matches.push(FileMatches { file, may_alias: positions.clone(), positions });
                }
            }
            _ if !self.searched.insert(search.clone()) => {}
            Search::Everywhere(word) => matches.extend(self.cx.find_word(&self.scope, &word).await?),
            Search::DefaultImports(module) => {
                let imports = self
                    .cx
                    .search(&self.scope, FindDefaultImports { scope: self.scope.clone(), module })
                    .await?;
                let spots: Vec<_> = imports
                    .iter()
                    .map(|import| Spot::new(import.file.as_path(), import.binding.position))
                    .collect();
                for ((import, spot), class) in imports.into_iter().zip(&spots).zip(self.judge(&spots).await?)
                {
                    // An import that neither resolves nor names the module is no match at all.
                    if class == Class::Use || (class == Class::Unresolved && import.likely) {
                        self.classes.entry(spot.clone()).or_insert(class);
                        pending.push(search_for(&import.file, import.binding));
                    }
                }
            }
        }
        Ok(())
    }

    async fn settle(&mut self, mut spots: Vec<Spot>) -> Result<()> {
        spots.retain(|spot| !self.classes.contains_key(spot));
        let (known, open): (Vec<_>, Vec<_>) = spots
            .into_iter()
            .partition(|spot| self.hits.contains(spot) || self.symbol.declarations.contains(spot));
        self.classes.extend(known.into_iter().map(|spot| (spot, Class::Use)));
        let classes = self.judge(&open).await?;
        self.classes.extend(open.into_iter().zip(classes));
        Ok(())
    }

    async fn finish(self, target: &Target) -> Result<Audit> {
        let of_class = |wanted| {
            self.classes.iter().filter(move |(_, class)| **class == wanted).map(|(spot, _)| spot.clone())
        };
        let unresolved: BTreeSet<_> = of_class(Class::Unresolved).collect();
        let mut verified: BTreeSet<_> = of_class(Class::Use).chain(self.hits.iter().cloned()).collect();
        verified.extend(self.symbol.declarations.iter().filter(|_| self.symbol.is_named).cloned());
        if verified.is_empty() && !unresolved.contains(&target.spot) {
            return Err(Code::SymbolNotFound.because(format!(
                "`{}` at {} is not a symbol. It may be a keyword, or in a comment or string",
                self.symbol.name,
                self.cx.describe(&target.spot)
            )));
        }
        self.note_doubts(&unresolved).await?;
        let tally = Tally {
            other_symbols: of_class(Class::Other).count(),
            comments_and_strings: of_class(Class::Text).count(),
        };
        let separate_projects = self.cx.separate_projects(&self.scope.projects, &self.server.project).count();
        let Identity { name, declarations, .. } = self.symbol;
        Ok(Audit {
            name,
            declarations,
            verified,
            unresolved,
            tally,
            separate_projects,
            files: self.files.into_iter().collect(),
        })
    }

    async fn note_doubts(&self, unresolved: &BTreeSet<Spot>) -> Result<()> {
        let name = &self.symbol.name;
        if !unresolved.is_empty() {
            self.cx.note().add(format!(
                "{} match(es) could not be resolved, and may be uses of `{name}`.",
                unresolved.len()
            ));
            let files: BTreeSet<_> = unresolved.iter().map(|spot| spot.file.to_path_buf()).collect();
            if !self.cx.is_late() {
                self.server.note_missing_imports(files.into_iter().collect()).await?;
            }
        }
        if self.symbol.declarations.is_empty() {
            self.cx.note().add(format!(
                "The server finds no declaration of `{name}`, so any symbol of that name may be the one."
            ));
        }
        let is_implicit = |pattern: &String| match pattern.split_once('*') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end),
            None => pattern == name,
        };
        if self.traits.implicit_names.iter().any(is_implicit) && self.reach().await == verdict::Reach::Member
        {
            self.cx.note().add(format!(
                "`{name}` also runs where it is not named. Look at the references of its class too."
            ));
        }
        if let Some(built) = self
            .symbol
            .declarations
            .iter()
            .find(|spot| self.symbol.is_named && self.is_build_output(&spot.file))
        {
            self.cx.note().add(format!(
                "`{name}` is declared in {}, which is ignored and may be build output. Its source counts as another symbol.",
                self.cx.label(&built.file)
            ));
        }
        Ok(())
    }

    /// Of a file that holds the symbol's name: whether ignore rules kept it out of the search.
    fn is_build_output(&self, file: &Path) -> bool {
        let is_searched = |dir: &Path| self.scope.projects.iter().any(|project| project.dir == dir);
        self.is_own(file) && !self.files.contains(file) && self.cx.project_of(file).is_some_and(is_searched)
    }
}

fn search_for(file: &Path, alias: Alias) -> Search {
    match alias {
        Alias { exported: true, name, .. } if name == "default" => Search::DefaultImports(file.to_path_buf()),
        Alias { exported: true, name, .. } => Search::Everywhere(name),
        Alias { name, .. } => Search::InFile(file.to_path_buf(), name),
    }
}

fn alias_candidates(matches: &[FileMatches]) -> Vec<Spot> {
    matches
        .iter()
        .flat_map(|file| file.may_alias.iter().map(|&position| Spot::new(file.file.as_path(), position)))
        .collect()
}

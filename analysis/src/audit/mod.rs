//! Complete references: every whole-word match of a symbol's names ends in one class.

mod aliases;
mod family;
mod identity;
mod listed;
mod verdict;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use aliases::Search;
use identity::Identity;
pub(crate) use listed::binds;
use protocol::inspect::{FileMatches, Scope};
use protocol::ipc::Traits;
use protocol::{Code, Result};
use serde::Serialize;
use verdict::{Class, Reach};

use crate::gaps::some_of;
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
    /// The matches in comments and strings.
    pub(crate) mentions: BTreeSet<Spot>,
    /// The verified matches that only list the name as an export.
    pub(crate) listed: BTreeSet<Spot>,
    pub(crate) kin: Kin,
}

/// What a rename must know of a member's relatives.
#[derive(Default)]
pub(crate) struct Kin {
    pub is_member: bool,
    pub is_top_level: bool,
    pub family: BTreeSet<Spot>,
    /// Members of its class, or of related ones, that have the new name.
    pub rivals: BTreeSet<Spot>,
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
    /// Lines such as `module.exports = require(…)`, where a definition stops too.
    forwarding_lines: HashSet<Spot>,
    /// Members that override the symbol, or that it overrides.
    family: BTreeSet<Spot>,
    reach: Reach,
    searched: HashSet<Search>,
    files: BTreeSet<PathBuf>,
}

pub async fn audit(cx: &Context, target: &Target) -> Result<Audit> {
    if cx.falls_back(&target.language) {
        return crate::syntactic::audit(cx, target).await;
    }
    let auditor = examine(cx, target).await?;
    let audit = auditor.settle_listed(auditor.conclude(target)?).await?;
    auditor.server.note_unresolved(&audit.name, &audit.unresolved).await?;
    auditor.note_family();
    auditor.note_doubts();
    Ok(audit)
}

/// A rename settles the family and some unresolved matches, so those are not yet gaps.
pub(crate) async fn for_rename(cx: &Context, target: &Target, new_name: &str) -> Result<Audit> {
    let auditor = examine(cx, target).await?;
    let mut audit = auditor.settle_listed(auditor.conclude(target)?).await?;
    audit.kin.rivals = auditor.find_rivals(new_name).await?;
    auditor.note_doubts();
    Ok(audit)
}

async fn examine<'a>(cx: &'a Context, target: &Target) -> Result<Auditor<'a>> {
    let name = target.name.as_ref().ok_or_else(|| {
        Code::SymbolNotFound.because(format!(
            "there is no name at {}. Check the column, or give `symbol`",
            cx.describe(&target.spot)
        ))
    })?;
    let server = cx.server(&target.language, &target.spot.file);
    server.open_declarers(target).await?;
    let text_search = async {
        let scope = Scope {
            language: target.language.clone(),
            projects: cx.projects_around(&target.spot.file).await?,
        };
        Ok((cx.find_word(&scope, name).await?, scope))
    };
    let (definition, (mut matches, scope)) = tokio::try_join!(server.definition(&target.spot), text_search)?;
    let symbol = Identity::find(cx, name, &definition, &matches).await?;
    let traits = cx.traits(&target.language);
    // With headers, a server gives one place for each symbol, so several are several symbols.
    if !traits.header_suffixes.is_empty() && symbol.declarations.len() > 1 {
        cx.note().add(format!(
            "Here `{name}` may mean any of {} declarations, and their uses are joined. Ask at one of them.",
            symbol.declarations.len()
        ));
    }
    let mut searched = HashSet::from([Search::Everywhere(name.clone())]);
    if searched.insert(Search::Everywhere(symbol.name.clone())) {
        matches.extend(cx.find_word(&scope, &symbol.name).await?);
    }
    let (hits, classes, bindings, exports, family, files) = Default::default();
    let mut auditor = Auditor {
        cx,
        server,
        scope,
        traits,
        symbol,
        hits,
        classes,
        bindings,
        exports,
        forwarding_lines: HashSet::new(),
        family,
        reach: Reach::Unknown,
        searched,
        files,
    };
    auditor.run(target, matches).await?;
    Ok(auditor)
}

impl Auditor<'_> {
    async fn run(&mut self, target: &Target, mut matches: Vec<FileMatches>) -> Result<()> {
        self.files.extend(matches.iter().map(|file| file.file.clone()));
        // The parse that finds aliases overlaps with the server's search.
        let candidates = alias_candidates(&matches);
        (self.hits, _, self.reach) =
            tokio::try_join!(self.ask_server(target), self.cx.classify(&candidates), async {
                Ok(self.find_reach().await)
            })?;
        self.recheck_hits().await?;
        self.family = self.find_family().await?;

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
                // What led to a new export did not pass for a use, so it is judged again.
                for spot in settled.iter().flat_map(spots_of) {
                    self.classes.remove(&spot);
                }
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

    fn conclude(&self, target: &Target) -> Result<Audit> {
        let of_class = |wanted| {
            self.classes.iter().filter(move |(_, class)| **class == wanted).map(|(spot, _)| spot.clone())
        };
        let unresolved: BTreeSet<_> = of_class(Class::Unresolved).collect();
        let mut verified: BTreeSet<_> = of_class(Class::Use).chain(self.hits.iter().cloned()).collect();
        verified.extend(self.symbol.declarations.iter().filter(|_| self.symbol.is_named).cloned());
        if verified.is_empty() && !unresolved.contains(&target.spot) {
            return Err(Code::SymbolNotFound.because(format!(
                "`{}` at {} is not a symbol. It may be a keyword, or in a comment or string. Give `symbol`, or \
                 leave out `column`",
                self.symbol.name,
                self.cx.describe(&target.spot)
            )));
        }
        let tally = Tally {
            other_symbols: of_class(Class::Other).count(),
            comments_and_strings: of_class(Class::Text).count(),
        };
        let separate_projects =
            self.cx.separate_projects(&self.scope.projects, Some(&self.server.project)).count();
        Ok(Audit {
            name: self.symbol.name.clone(),
            declarations: self.symbol.declarations.clone(),
            verified,
            unresolved,
            tally,
            separate_projects,
            files: self.files.iter().cloned().collect(),
            mentions: of_class(Class::Text).collect(),
            listed: BTreeSet::new(),
            kin: Kin {
                is_member: self.reach.is_member(),
                is_top_level: self.reach == Reach::TopLevel,
                family: self.family.clone(),
                ..Kin::default()
            },
        })
    }

    fn note_family(&self) {
        let name = &self.symbol.name;
        if !self.family.is_empty() {
            self.cx.note().add(format!(
                "`{name}` overrides, or is overridden by, the members at {}. A use of one may reach another.",
                some_of(self.family.iter().map(|member| self.cx.describe(member)))
            ));
        }
    }

    fn note_doubts(&self) {
        let name = &self.symbol.name;
        if self.symbol.declarations.is_empty() {
            self.cx.note().add(format!(
                "The server finds no declaration of `{name}`, so any symbol of that name may be the one."
            ));
        }
        let is_implicit = |pattern: &String| match pattern.split_once('*') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end),
            None => pattern == name,
        };
        if self.traits.implicit_names.iter().any(is_implicit) && self.reach.is_member() {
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
    }

    /// Of a file that holds the symbol's name: whether ignore rules kept it out of the search.
    fn is_build_output(&self, file: &Path) -> bool {
        let is_searched = |dir: &Path| self.scope.projects.iter().any(|project| project.dir == dir);
        self.is_own(file) && !self.files.contains(file) && self.cx.project_of(file).is_some_and(is_searched)
    }
}

impl Server<'_> {
    pub(crate) async fn note_unresolved(&self, name: &str, unresolved: &BTreeSet<Spot>) -> Result<()> {
        if !unresolved.is_empty() {
            self.cx.note().add(format!(
                "{} match(es) could not be resolved, and may be uses of `{name}`.",
                unresolved.len()
            ));
            let files: BTreeSet<_> = unresolved.iter().map(|spot| spot.file.to_path_buf()).collect();
            if !self.cx.is_late() {
                self.note_missing_imports(files.into_iter().collect()).await?;
            }
        }
        Ok(())
    }
}

fn alias_candidates(matches: &[FileMatches]) -> Vec<Spot> {
    matches
        .iter()
        .flat_map(|file| file.may_alias.iter().map(|&position| Spot::new(file.file.as_path(), position)))
        .collect()
}

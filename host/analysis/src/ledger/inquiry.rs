//! Gathers a symbol's matches, as widely as it can be seen, and asks until each has the facts for a verdict.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use messages::inspect::{FileMatches, FindWord, FindWordIn, Found, Role, Scope};
use messages::ledger::{
    FindMentions, Form, Holder, Mention, Mentions, Profile, Site, Sort, Variable, Visibility,
};
use messages::usage::Reach;
use protocol::{Code, Result};

use super::aliases::Search;
use super::callers::Callers;
use super::identity::Identity;
use super::judge::{self, Lead, Symbol};
use super::sides::Side;
use super::{Doubt, Ledger, References, Verdict};
use crate::adapters::Member;
use crate::scope::spots_of;
use crate::server::Server;
use crate::spot::Span;
use crate::{Context, Covered, Spot, Target, count};

/// A repository could chain aliases without end.
const MAX_ALIAS_SEARCHES: usize = 500;
const MAX_FORWARDING_EXPORTS: usize = 16;
/// A verdict or the first page of an answer will need their syntax.
const FILES_PARSED_AHEAD: usize = 12;
/// Where a project names this outside prose, it may run the examples in its documents.
const EXAMPLE_RUNNER: &str = "doctest";

pub struct Match {
    /// It is not examined where the server has shown every match of its file to be a use.
    pub site: Option<Site>,
    pub is_in_code: bool,
    /// It spells the declared name, and not an alias.
    pub has_own_name: bool,
}

pub struct Inquiry<'a> {
    pub cx: &'a Context,
    pub server: Server<'a>,
    pub scope: Scope,
    pub identity: Identity,
    pub symbol: Symbol,
    pub matches: BTreeMap<Spot, Match>,
    /// The source files that hold a match.
    pub files: BTreeSet<PathBuf>,
    pub searched: HashSet<Search>,
    pub searched_in_file: HashSet<Search>,
    /// What the server gave as references.
    pub hits: BTreeSet<Spot>,
    /// `None` where the answer did not come in time.
    pub definitions: HashMap<Spot, Option<Vec<Span>>>,
    /// The project's own declarations that matches lead to.
    pub profiles: HashMap<Spot, Profile>,
    /// Variables that copy the symbol, as `b` in `const { a: b } = x`, and imports that stand for it.
    pub bindings: BTreeSet<Spot>,
    /// Properties that export the symbol, as `b` in `exports.b = a`. A definition stops at them.
    pub exports: HashSet<Spot>,
    /// Lines such as `module.exports = require(…)`, where a definition stops too.
    pub forwarding_lines: HashSet<Spot>,
    /// Matches that take the symbol without spelling a name of it, as an import of a default export does.
    pub unspelled: BTreeMap<Spot, Verdict>,
    /// Other declarations that may be the symbol at run time.
    pub relatives: BTreeMap<Spot, Doubt>,
    /// The variables that bind the symbol or a relative.
    pub variables: HashMap<(Arc<Path>, Variable), Lead>,
    /// The matches whose definitions came from probes.
    pub inferred: HashSet<Spot>,
    /// The modules from which the symbol can be imported, if a match needs to know.
    pub modules: BTreeSet<PathBuf>,
    /// The other files that declare a top-level namesake, which hides the symbol there.
    pub files_with_own: HashSet<Arc<Path>>,
    /// Of a parameter's function, or of a member's class if its uses tell anything.
    pub callers: Callers,
}

pub async fn run(cx: &Context, target: &Target, side: Side, references: References) -> Result<Ledger> {
    let name = target.name.as_ref().ok_or_else(|| {
        Code::SymbolNotFound.because(format!(
            "there is no name at {}. Check the column, or give `symbol`",
            cx.describe(&target.spot)
        ))
    })?;
    let server = cx.server(&target.language, &target.spot.file);
    cx.unless_late(server.open_declarers(target).await)?;
    let text_search = async {
        let (scope, mut profiles) = tokio::try_join!(
            cx.scope_around(&target.language, &target.spot.file),
            cx.profiles(std::slice::from_ref(&target.spot), true)
        )?;
        let profile = profiles.pop().unwrap_or_default();
        let found = match profile.visibility {
            Visibility::Everywhere => Some(everywhere(cx, &scope, name).await?),
            _ => None,
        };
        Ok((scope, profile, found))
    };
    let definition = async {
        let mut found = [cx.unless_late(server.definition(&target.spot).await)?.unwrap_or_default()];
        cx.unless_late(
            server.adapter().keep_declarations(&server, std::slice::from_ref(&target.spot), &mut found).await,
        )?;
        let [definition] = found;
        Ok(definition)
    };
    let (definition, (scope, profile, found)) = tokio::try_join!(definition, text_search)?;
    let own_side = cx.unless_late(side.of_shorthand(cx, &target.spot, &definition).await)?.flatten();
    let (was_asked_at_shorthand, definition) = (own_side.is_some(), own_side.unwrap_or(definition));
    let known = found.as_ref().map_or(&[][..], |found| &found.items);
    let mut identity = Identity::find(&server, target, profile.clone(), &definition, known, side).await?;
    for _ in 0..MAX_FORWARDING_EXPORTS {
        let further = cx.unless_late(identity.behind_export(&server).await)?;
        let Some(definition) = further.flatten() else { break };
        identity = Identity::find(&server, target, profile.clone(), &definition, known, side).await?;
    }
    let mut inquiry = Inquiry::new(server, scope, identity).await?;
    let matches = inquiry.first_matches(name, found).await?;
    let covered = inquiry.run(target, matches, references).await?;
    Ok(Ledger { was_asked_at_shorthand, ..inquiry.conclude(target, covered).await? })
}

/// Whether the files that this could not read matter depends on how far the symbol can be seen.
async fn everywhere(cx: &Context, scope: &Scope, word: &str) -> Result<Found<FileMatches>> {
    cx.with_tracked(&scope.projects, &FindWord { scope: scope.clone(), word: word.into() }).await
}

impl<'a> Inquiry<'a> {
    async fn new(server: Server<'a>, scope: Scope, identity: Identity) -> Result<Self> {
        let callers = Callers::of(&server, &identity).await?;
        let (cx, profile) = (server.cx, &identity.profile);
        let owner = profile.owner.as_ref();
        let symbol = Symbol {
            sort: profile.sort,
            is_module: !identity.is_named
                && identity.declarations.iter().all(|own| cx.stand_in_for(&own.file).is_none()),
            is_private: profile.visibility != Visibility::Everywhere,
            has_coarse_roles: cx.traits(&server.language).roles_are_coarse,
            is_registered: profile.is_registered,
            is_data: profile.sort != Sort::Method && owner.is_some_and(|owner| owner.is_data),
            is_keyword: profile.is_keyword,
            is_spread_into: callers.is_spread,
            escapes: !callers.escapes_in.is_empty(),
            examples_run: false,
            is_sealed: false,
        };
        Ok(Self {
            cx,
            server,
            scope,
            identity,
            symbol,
            callers,
            matches: Default::default(),
            files: Default::default(),
            searched: Default::default(),
            searched_in_file: Default::default(),
            hits: Default::default(),
            definitions: Default::default(),
            profiles: Default::default(),
            bindings: Default::default(),
            exports: Default::default(),
            forwarding_lines: Default::default(),
            unspelled: Default::default(),
            relatives: Default::default(),
            variables: Default::default(),
            inferred: Default::default(),
            modules: Default::default(),
            files_with_own: Default::default(),
        })
    }

    pub(super) fn member(&self) -> Member<'_> {
        let Identity { name, declarations, profile, .. } = &self.identity;
        Member { scope: &self.scope, name, declarations, profile }
    }

    /// The one file in which the symbol can be seen, if there is only one.
    fn only_file(&self) -> Option<&Path> {
        let is_confined =
            self.symbol.is_private && (self.symbol.sort != Sort::Parameter || self.callers.are_local);
        self.identity.declarations.first().filter(|_| is_confined).map(|own| &*own.file)
    }

    /// The matches of the declared name, and then those of the name that was asked about.
    async fn first_matches(
        &mut self,
        asked: &str,
        found: Option<Found<FileMatches>>,
    ) -> Result<[Vec<FileMatches>; 2]> {
        let name = self.identity.name.clone();
        if let Some(file) = self.only_file() {
            let mut positions = self.cx.inspect(&FindWordIn { file: file.into(), word: name }).await?;
            if let (Visibility::Within(range), Sort::Local) =
                (&self.identity.profile.visibility, self.symbol.sort)
            {
                positions.retain(|position| range.contains(position));
            }
            return Ok([
                vec![FileMatches { file: file.into(), may_alias: Vec::new(), positions }],
                Vec::new(),
            ]);
        }
        let mut found = match found {
            Some(found) => found,
            None => everywhere(self.cx, &self.scope, asked).await?,
        };
        self.cx.note().skip(found.skipped);
        self.searched.insert(Search::Everywhere(asked.into()));
        if self.searched.insert(Search::Everywhere(name.clone())) {
            return Ok([self.cx.find_word(&self.scope, &name).await?, found.items]);
        }
        if self.symbol.sort == Sort::Parameter && !self.symbol.is_spread_into && !self.symbol.escapes {
            found.items.retain(|matches| self.callers.files.contains(matches.file.as_path()));
        }
        Ok([found.items, Vec::new()])
    }

    async fn run(
        &mut self,
        target: &Target,
        [own, mut aliased]: [Vec<FileMatches>; 2],
        references: References,
    ) -> Result<Option<Covered>> {
        self.add(&own, true);
        self.add(&aliased, false);
        aliased.extend(own);
        // The inspector's work overlaps with the server's search.
        let mut candidates = alias_candidates(&aliased);
        let first_files = aliased.iter().take(FILES_PARSED_AHEAD).filter_map(|file| spots_of(file).next());
        let to_parse = Vec::from_iter(candidates.iter().cloned().chain(first_files));
        let (hits, _, mut mentions) = tokio::try_join!(
            self.ask_server(target, references),
            self.cx.classify(&to_parse),
            self.find_mentions(&self.identity.name, self.only_file(), self.holder())
        )?;
        self.hits = hits;
        let dumps = mentions.as_mut().map(|it| std::mem::take(&mut it.dumps)).unwrap_or_default();
        let covered = self.add_mentions(mentions);
        if self.symbol.sort.is_member() {
            let dropped = self.drop_uses_of_variables(&candidates).await;
            self.cx.unless_late(dropped)?;
            let (member, name) = (self.member(), &self.identity.name);
            let relatives =
                self.cx.unless_late(self.server.adapter().relatives(&self.server, member, name).await)?;
            self.relatives.extend(relatives.into_iter().flatten().map(|member| (member, Doubt::Override)));
        }

        let mut pending = Vec::from_iter(self.identity.nameless_module().map(Search::DefaultImports));
        let mut aliases = Vec::new();
        loop {
            self.settle().await?;
            let syntax = self.cx.classify(&candidates).await?;
            aliases.extend(
                candidates.into_iter().zip(syntax).filter(|(_, it)| it.alias.is_some() || it.default_export),
            );
            let learned = (self.exports.len(), self.bindings.len(), self.forwarding_lines.len());
            // What led to a new export may pass for a use now, so each alias is looked at again.
            aliases.iter().for_each(|(spot, syntax)| pending.extend(self.follow(spot, syntax)));
            let mut found = Vec::new();
            while let Some(search) = pending.pop() {
                if self.searched.len() > MAX_ALIAS_SEARCHES {
                    self.cx.add_gap(format!(
                        "The symbol has over {MAX_ALIAS_SEARCHES} aliases, and the rest were not followed."
                    ));
                    break;
                }
                self.search(search, &mut found, &mut pending).await?;
            }
            if found.is_empty()
                && learned == (self.exports.len(), self.bindings.len(), self.forwarding_lines.len())
            {
                break;
            }
            self.add(&found, false);
            candidates = alias_candidates(&found);
        }
        self.settle_by_context().await?;
        self.settle_namesakes().await?;
        self.settle_ties().await?;
        self.settle_shared_calls().await?;
        let fed = self.callers.fed_with_data.iter().filter(|_| !self.has_constructor());
        self.unspelled.extend(Vec::from_iter(fed.map(|call| (call.clone(), Verdict::Open(Doubt::AsData)))));
        self.symbol.examples_run = self.examples_run().await?;
        self.settle_dumps(dumps).await?;
        self.settle_last_doubts().await?;
        self.settle_handovers().await?;
        Ok(covered)
    }

    pub(super) fn add(&mut self, found: &[FileMatches], has_own_name: bool) {
        self.files.extend(found.iter().map(|file| file.file.clone()));
        for spot in found.iter().flat_map(spots_of) {
            self.matches.entry(spot).or_insert(Match { site: None, is_in_code: true, has_own_name });
        }
    }

    pub(super) async fn find_mentions(
        &self,
        name: &str,
        only: Option<&Path>,
        holder: Option<Holder>,
    ) -> Result<Option<Mentions>> {
        if self.symbol.sort == Sort::Local {
            return Ok(None);
        }
        let request = FindMentions {
            scope: self.scope.clone(),
            name: name.into(),
            sort: self.symbol.sort,
            spellings: self.identity.profile.spellings.clone(),
            only: only.map(Into::into),
            holder,
            decorators: self.identity.profile.decorators.clone(),
        };
        Ok(self.cx.search(&self.scope, request).await?.pop())
    }

    fn add_mentions(&mut self, mentions: Option<Mentions>) -> Option<Covered> {
        let Some(Mentions { files, sources, others, .. }) = mentions else {
            return Some(Covered::one("Searched its function, where alone it can be seen"));
        };
        for (file, mentions) in files {
            let (file, is_in_code) = (Arc::<Path>::from(file.as_path()), self.files.contains(&file));
            for (position, mention) in mentions {
                let spot = Spot::new(file.clone(), position);
                // The words around a parameter's function, where nothing can pass it a keyword, are beside the point.
                if self.symbol.sort == Sort::Parameter && mention == Mention::Prose {
                    continue;
                }
                let site = Site { form: Form::Text(mention), ..Site::plain(Role::Text) };
                self.matches.entry(spot).or_insert(Match {
                    site: Some(site),
                    is_in_code,
                    has_own_name: true,
                });
            }
        }
        match self.only_file() {
            Some(_) => Some(Covered::one("Searched its file, where alone it can be seen")),
            None => (sources > 0).then(|| {
                Covered::one(format!(
                    "Searched {} and {}",
                    count(sources, "source file"),
                    count(others, "other file")
                ))
            }),
        }
    }

    /// From an alias, a server searches only that alias.
    async fn ask_server(&self, target: &Target, references: References) -> Result<BTreeSet<Spot>> {
        let is_alone = self.server.adapter().finds_references_by_definitions()
            && self.matches.keys().eq(&self.identity.declarations);
        if references == References::None || is_alone {
            return Ok(self.identity.declarations.clone());
        }
        let mut hits = BTreeSet::new();
        let must_open = self.server.adapter().searches_only_what_is_open();
        let mut open: Vec<_> = self.files.iter().filter(|_| must_open).cloned().collect();
        let Identity { declarations, is_named, .. } = &self.identity;
        let own = declarations.iter().filter(|spot| *is_named && self.is_own(&spot.file));
        let places = match self.identity.profile.unpacks {
            Some(_) => Vec::from_iter(self.cx.unless_late(self.plain_use().await)?.flatten()),
            None => own.chain([&target.spot]).cloned().collect(),
        };
        for spot in &places {
            if !hits.contains(spot)
                && !self.cx.unless_late(self.is_taken_for_member(spot).await)?.unwrap_or(true)
            {
                let found =
                    self.cx.unless_late(self.server.references(spot, std::mem::take(&mut open)).await)?;
                let found = found
                    .into_iter()
                    .flatten()
                    .map(|span| self.server.adapter().name_in(span, self.member()));
                hits.extend(found.filter(|hit| !self.is_in_separate_project(&hit.file)));
            }
        }
        let sure = self.server.adapter().sure_references(&self.server, self.member(), hits).await;
        Ok(self.cx.unless_late(sure)?.unwrap_or_default())
    }

    /// Whether the server would give a member's references at a use of a top-level symbol.
    async fn is_taken_for_member(&self, spot: &Spot) -> Result<bool> {
        if !self.symbol.sort.is_top_level() || self.identity.declarations.contains(spot) {
            return Ok(false);
        }
        let definition = self.server.definitions(std::slice::from_ref(spot)).await?.concat();
        let profiles =
            self.cx.profiles(&Vec::from_iter(definition.into_iter().map(|it| it.start)), false).await?;
        Ok(!profiles.is_empty() && profiles.iter().all(|it| matches!(it.sort, Sort::Field | Sort::Method)))
    }

    async fn examples_run(&self) -> Result<bool> {
        let is_example =
            |found: &Match| found.site.as_ref().is_some_and(|site| site.form == Form::Text(Mention::Example));
        if !self.matches.values().any(is_example) {
            return Ok(false);
        }
        // Where the toolchain runs them, they are compiled as another crate's code.
        if self.symbol.has_coarse_roles {
            let is_in_source = self.matches.values().any(|found| found.is_in_code && is_example(found));
            return Ok(is_in_source && self.identity.profile.reach != Some(Reach::Private));
        }
        let in_code = self.cx.find_in_role(&self.scope, EXAMPLE_RUNNER, |role| role != Role::Text).await?;
        let elsewhere = self.find_mentions(EXAMPLE_RUNNER, None, None).await?.unwrap_or_default();
        Ok(!in_code.is_empty() || elsewhere.configures)
    }

    pub(super) fn verdict(&self, spot: &Spot) -> Option<Verdict> {
        let judged =
            || self.matches.get(spot).map(|found| judge::judge(&self.symbol, &self.facts(spot, found)));
        self.unspelled.get(spot).copied().or_else(judged)
    }

    async fn conclude(self, target: &Target, covered: Option<Covered>) -> Result<Ledger> {
        let judged =
            |(spot, found): (&Spot, _)| (spot.clone(), judge::judge(&self.symbol, &self.facts(spot, found)));
        let mut entries: BTreeMap<_, _> = self.matches.iter().map(judged).collect();
        if self.symbol.sort == Sort::Parameter {
            let is_own = |spot: &Spot| self.identity.is_in_sight(spot);
            entries
                .retain(|spot, verdict| matches!(verdict, Verdict::Use | Verdict::Open(_)) || is_own(spot));
        }
        entries.extend(self.unspelled.clone());
        let Identity { name, declarations, is_named, .. } = &self.identity;
        let known = self.hits.iter().chain(declarations.iter().filter(|_| *is_named));
        entries.extend(known.map(|spot| (spot.clone(), Verdict::Use)));
        let is_in_code =
            matches!(entries.get(&target.spot), Some(Verdict::Open(doubt)) if doubt.is_in_code());
        if !is_in_code && !entries.values().any(|verdict| *verdict == Verdict::Use) {
            return Err(Code::SymbolNotFound.because(format!(
                "`{name}` at {} is not a symbol. It may be a keyword, or in a comment or string. Give `symbol`, or \
                 leave out `column`",
                self.cx.describe(&target.spot)
            )));
        }
        self.note_unsure_identity();
        let aliased = self.matches.iter().filter(|(_, found)| !found.has_own_name).map(|(spot, _)| spot);
        let is_listed =
            |spot: &&Spot| self.site(spot).is_some_and(|site| matches!(site.form, Form::Listed { .. }));
        let is_rival_method = |spot: &&Spot| {
            entries[*spot] != Verdict::Use
                && self.profiles.get(spot).is_some_and(|it| it.sort == Sort::Method)
        };
        Ok(Ledger {
            rival_methods: entries.keys().filter(is_rival_method).cloned().collect(),
            under_other_names: aliased.chain(self.unspelled.keys()).cloned().collect(),
            listed: entries.keys().filter(is_listed).cloned().collect(),
            is_known_to_server: !self.hits.is_empty() || self.symbol.has_coarse_roles,
            was_asked_at_shorthand: false,
            exposure: self.exposure(&entries).await?,
            separate_projects: self
                .cx
                .separate_projects(&self.scope.projects, Some(&self.server.project))
                .count(),
            name: self.identity.name,
            profile: self.identity.profile,
            declarations: self.identity.declarations,
            entries,
            covered,
        })
    }

    fn note_unsure_identity(&self) {
        let (cx, Identity { name, declarations, is_named, .. }) = (self.cx, &self.identity);
        if cx.is_late() {
            let gap = "Time ran out, so this is only what was known by then. A server that is still loading goes on \
                       with that at the next call.";
            cx.add_gap(gap.into());
        } else if declarations.is_empty() {
            cx.add_gap(format!(
                "The server finds no declaration of `{name}`, so any symbol of that name may be the one."
            ));
        }
        // With headers, a server gives one place for each symbol, so several are several symbols.
        if !cx.traits(&self.scope.language).header_suffixes.is_empty() && declarations.len() > 1 {
            cx.add_gap(format!(
                "Here `{name}` may mean any of {} declarations, and their uses are joined. Ask at one of them.",
                declarations.len()
            ));
        }
        if let Some(built) = declarations.iter().find(|spot| *is_named && self.is_build_output(&spot.file)) {
            cx.add_gap(format!(
                "`{name}` is declared in {}, which is ignored and may be build output. Its source counts as another symbol.",
                cx.label(&built.file)
            ));
        }
    }

    fn is_in_separate_project(&self, file: &Path) -> bool {
        let is_separate = |dir: &Path| !self.scope.projects.iter().any(|project| project.dir == dir);
        self.cx.project_of(file).is_some_and(is_separate) && !self.identity.is_declared_in(file)
    }

    pub(super) fn is_own(&self, file: &Path) -> bool {
        self.cx.is_own(&self.scope.language, file)
    }

    /// It declares types, and holds none of the code that runs.
    pub(super) fn is_stub(&self, file: &Path) -> bool {
        let suffixes = &self.cx.traits(&self.scope.language).stub_suffixes;
        suffixes.iter().any(|suffix| file.as_os_str().as_encoded_bytes().ends_with(suffix.as_bytes()))
    }

    /// Of a file that holds the symbol's name: whether ignore rules kept it out of the search.
    pub(super) fn is_build_output(&self, file: &Path) -> bool {
        let is_searched = |dir: &Path| self.scope.projects.iter().any(|project| project.dir == dir);
        !self.symbol.is_private
            && self.is_own(file)
            && !self.files.contains(file)
            && self.cx.project_of(file).is_some_and(is_searched)
    }
}

fn alias_candidates(matches: &[FileMatches]) -> Vec<Spot> {
    matches
        .iter()
        .flat_map(|file| file.may_alias.iter().map(|&position| Spot::new(file.file.as_path(), position)))
        .collect()
}

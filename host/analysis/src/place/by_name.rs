//! Finds a symbol by its name: among declarations first, then among the members that an owner has
//! without declaring them, and last among uses.

use std::collections::BTreeMap;
use std::path::Path;

use messages::coverage::Mention;
use messages::inspect::{Declaration, FindDeclarations, FindWordIn, ListDeclarations, Project, Scope};
use messages::names::Fit;
use protocol::{Code, Error, Result};

use super::{Name, Target, names_something};
use crate::scope::spots_of;
use crate::server::Server;
use crate::spot::split_at;
use crate::{Context, Spot};

/// Each use costs a request, so past this many the caller must narrow the place.
const MAX_USES: usize = 2000;

/// A qualified name, and where to ask about it.
type Candidate = (String, Target);

impl Context {
    /// Overloads, and other declarations of one name in one scope, are one symbol unless the language
    /// parts them. Without a server so are those in different files, as in a header and its source.
    fn candidates(&self, language: &str, declarations: Vec<Declaration>) -> Vec<Candidate> {
        let mut symbols = BTreeMap::new();
        for Declaration { file, name, containers, position, kind, .. } in declarations {
            let qualified = [containers, vec![name.clone()]].concat().join(".");
            let target = Target {
                language: language.into(),
                spot: Spot::new(file.clone(), position),
                name: Some(name),
            };
            // In Rust, a field and a method can share a name.
            let is_field = kind == "field" && self.traits(language).roles_are_coarse;
            let overload = self.adapter(language).parts_overloads().then_some(position);
            symbols
                .entry((self.no_server(language).is_none().then_some((file, is_field, overload)), qualified))
                .or_insert(target);
        }
        symbols.into_iter().map(|((_, qualified), target)| (qualified, target)).collect()
    }

    pub(super) async fn by_name_anywhere(&self, symbol: &str) -> Result<Target> {
        let name = Name::new(symbol);
        let search = async {
            let projects = self.workspace_projects().await?;
            let mut candidates = self.declared_in(&projects, &name).await?;
            if candidates.is_empty() {
                candidates = self.undeclared_members(&projects, &name).await?;
            }
            let mut separate = Vec::new();
            if candidates.is_empty() {
                // A root may be only a folder of repositories.
                let dirs = self.separate_projects(&projects, self.focus.as_deref()).collect::<Vec<_>>();
                separate = self.with_submodules(dirs).await?;
                candidates = self.declared_in(&separate, &name).await?;
            }
            if candidates.is_empty() {
                candidates = self.undeclared_members(&separate, &name).await?;
            }
            if candidates.is_empty() {
                for language in self.all_languages() {
                    // Any word of a script would otherwise rival a symbol that a server has resolved.
                    if !candidates.is_empty() && self.no_server(language).is_some() {
                        break;
                    }
                    let scope = Scope { language: language.into(), projects: projects.clone() };
                    let uses: Vec<_> =
                        self.find_word(&scope, name.last).await?.iter().flat_map(spots_of).collect();
                    candidates.extend(self.used_at(language, uses, &name).await?);
                }
            }
            if candidates.is_empty() {
                if !separate.is_empty() {
                    self.add_gap("Separate checkouts were searched only for declarations.".into());
                }
                self.note_unparsed(&[projects, separate].concat(), Mention::Word(name.last.into())).await?;
            }
            Ok::<_, Error>(candidates)
        };
        // With one language and one root, the server that will be needed is known already.
        let languages: Vec<_> = self.languages().collect();
        let warm_up = async {
            if let ([language], Some(root), 1) =
                (languages.as_slice(), self.roots().first(), self.layout.projects.len())
            {
                let _ = self.server(language, root).warm_up().await;
            }
            std::future::pending().await
        };
        let candidates =
            tokio::select! { biased; never = warm_up => never, candidates = search => candidates };
        self.only(candidates?, &name, "the workspace's source files")
    }

    /// Every symbol of a name that the workspace declares.
    pub async fn declarations_named(&self, symbol: &str) -> Result<Vec<Target>> {
        let (projects, name) = (self.workspace_projects().await?, Name::new(symbol.trim()));
        let candidates = self.declared_in(&projects, &name).await?;
        self.note_unparsed(&projects, Mention::Word(name.last.into())).await?;
        Ok(candidates.into_iter().map(|(_, target)| target).collect())
    }

    async fn declared_in(&self, projects: &[Project], name: &Name<'_>) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for language in self.all_languages().filter(|_| !projects.is_empty()) {
            let scope = Scope { language: language.into(), projects: projects.to_vec() };
            let request = FindDeclarations { scope: scope.clone(), name: name.last.into(), substring: false };
            let declared = name.best(self, self.search(&scope, request).await?).await?;
            candidates.extend(self.join_headers(self.candidates(language, declared)).await?);
        }
        candidates.retain(|(_, target)| self.is_in_focus(&target.spot.file));
        Ok(candidates)
    }

    fn is_in_focus(&self, file: &Path) -> bool {
        self.focus.as_ref().is_none_or(|focus| file.starts_with(focus))
    }

    /// The members of a qualified name's owner that are an object's, or else inherited.
    async fn undeclared_members(&self, projects: &[Project], name: &Name<'_>) -> Result<Vec<Candidate>> {
        let Some(owner) = name.owner().filter(|_| !projects.is_empty()) else { return Ok(Vec::new()) };
        let mut candidates = Vec::new();
        for language in self.all_languages() {
            let scope = Scope { language: language.into(), projects: projects.to_vec() };
            let files = self.find_word(&scope, name.last).await?.into_iter().map(|matches| matches.file);
            let files = files.filter(|file| self.is_in_focus(file)).collect();
            candidates.extend(self.candidates(language, self.object_members(files, name).await?));
        }
        // A class that sets `this.a` may do so for a member that a base declares, so the base comes first.
        let inherited = self.inherited_by(self.declared_in(projects, &owner).await?, name).await?;
        Ok(if inherited.is_empty() { candidates } else { inherited })
    }

    async fn inherited_by(&self, classes: Vec<Candidate>, name: &Name<'_>) -> Result<Vec<Candidate>> {
        let mut found = BTreeMap::new();
        for (_, class) in classes {
            let members = self.candidates(&class.language, self.inherited(&class, name.last).await?);
            found.extend(members.into_iter().map(|member| (member.1.spot.clone(), member)));
        }
        Ok(found.into_values().collect())
    }

    /// `start` is the start of the file, or of the line if `on_line`.
    pub(super) async fn by_name_in(
        &self,
        language: String,
        start: Spot,
        on_line: bool,
        symbol: &str,
    ) -> Result<Target> {
        let name = Name::new(symbol);
        let file = start.file.to_path_buf();
        let in_range = |position: protocol::Position| !on_line || position.line == start.position.line;
        let server = self.server(&language, &file);
        let (declared, _) = tokio::join!(self.declarations_of(&server, &file), server.warm_up());
        let declared = declared?;
        let here = |mut found: Vec<Declaration>| {
            found.retain(|declaration| in_range(declaration.position));
            found
        };
        let mut candidates = self.candidates(&language, name.best(self, here(declared.clone())).await?);
        if candidates.is_empty() && self.root_of(&file).is_some() {
            let request = FindWordIn { file: file.clone(), word: name.last.into() };
            let uses = self.inspect(&request).await?.into_iter().filter(|position| in_range(*position));
            let uses: Vec<_> = uses.map(|position| start.moved_to(position)).collect();
            if let Some(owner) = name.owner() {
                // On a line, the name may be any object's, and only its use can tell.
                if !on_line {
                    let classes = self.candidates(&language, owner.best(self, declared).await?);
                    candidates = self.inherited_by(classes, &name).await?;
                }
                if candidates.is_empty() {
                    let members = here(self.object_members(vec![file.clone()], &name).await?);
                    candidates = self.candidates(&language, members);
                }
            }
            if candidates.is_empty() {
                candidates = self.used_at(&language, uses, &name).await?;
            }
        }
        let place = match on_line {
            true => format!("{}:{}", self.label_at(&start), self.location(&start).line),
            false => self.label(&file).to_string(),
        };
        self.only(candidates, &name, &place)
    }

    /// The inspector cannot read a provider's library, so there the server is asked.
    pub(crate) async fn declarations_of(&self, server: &Server<'_>, file: &Path) -> Result<Vec<Declaration>> {
        if self.root_of(file).is_some() || self.no_server(&server.language).is_some() {
            return self.inspect(&ListDeclarations { file: file.to_path_buf() }).await;
        }
        Ok(server.outline(file).await?.into_iter().map(Into::into).collect())
    }

    /// One use for each symbol that the uses lead to.
    async fn used_at(&self, language: &str, mut uses: Vec<Spot>, name: &Name<'_>) -> Result<Vec<Candidate>> {
        if uses.len() > MAX_USES {
            return Err(Code::LimitExceeded.because(format!(
                "`{}` is declared nowhere here and has over {MAX_USES} matches. Give `file` and `line`",
                name.whole
            )));
        }
        let mut syntax = self.classify(&uses).await?.into_iter();
        uses.retain(|_| syntax.next().is_some_and(|syntax| names_something(syntax.role)));
        let Some(first) = uses.first() else { return Ok(Vec::new()) };
        if self.no_server(language).is_some() {
            return self.used_without_server(language, first, name).await;
        }
        let server = self.server(language, &first.file);
        let prefix = &name.whole[..name.whole.len() - name.last.len()];
        let (definitions, excerpts) = tokio::try_join!(server.definitions(&uses), self.excerpts(&uses))?;

        let mut symbols: BTreeMap<Option<Spot>, (Spot, bool)> = BTreeMap::new();
        for ((spot, definition), excerpt) in uses.into_iter().zip(definitions).zip(excerpts) {
            let written_out = excerpt
                .ok()
                .flatten()
                .is_some_and(|excerpt| split_at(&excerpt, spot.position).0.ends_with(prefix));
            let known = symbols
                .entry(definition.first().map(|span| span.start.clone()))
                .or_insert((spot.clone(), written_out));
            if written_out && !known.1 {
                *known = (spot, true);
            }
        }
        // What nothing resolves is no rival to what does, but alone it gets an answer that says why.
        if symbols.len() > 1 {
            symbols.remove(&None);
        }
        let mut candidates = BTreeMap::new();
        for (definition, (spot, written_out)) in symbols {
            let declared = match &definition {
                Some(at) => self.declarations_of(&server, &at.file).await.unwrap_or_default(),
                None => Vec::new(),
            };
            let own = declared
                .into_iter()
                .find(|declaration| Some(declaration.position) == definition.as_ref().map(|at| at.position));
            if written_out || name.fits(self, own.as_slice()).await?.iter().any(|fit| *fit != Fit::No) {
                // Uses of two overloads lead to two places.
                let own = own.filter(|_| !server.adapter().parts_overloads());
                let symbol = own.map(|own| (own.file, own.containers)).ok_or(definition);
                candidates.entry(symbol).or_insert(Target {
                    language: language.into(),
                    spot,
                    name: Some(name.last.into()),
                });
            }
        }
        Ok(candidates.into_values().map(|target| (name.whole.to_owned(), target)).collect())
    }

    /// All uses of a name are alike here, and only a declaration can bear out a qualifier.
    async fn used_without_server(
        &self,
        language: &str,
        spot: &Spot,
        name: &Name<'_>,
    ) -> Result<Vec<Candidate>> {
        if name.qualifiers.is_empty() {
            let target =
                Target { language: language.into(), spot: spot.clone(), name: Some(name.last.into()) };
            return Ok(vec![(name.whole.into(), target)]);
        }
        let mut candidates = self.declared_in(&self.projects_around(&spot.file).await?, name).await?;
        candidates.retain(|(_, target)| target.language == language);
        Ok(candidates)
    }

    fn only(&self, mut candidates: Vec<Candidate>, name: &Name<'_>, searched: &str) -> Result<Target> {
        if candidates.len() > 1 {
            let listed: Vec<_> = candidates.into_iter().map(|(name, target)| (name, target.spot)).collect();
            return Err(self.ambiguous(&format!("`{}`", name.whole), &listed));
        }
        let served = |target: Target| Target {
            language: self.language_at(&target.spot.file, target.language),
            ..target
        };
        candidates.pop().map(|(_, target)| served(target)).ok_or_else(|| self.not_found(name, searched))
    }

    /// It denies that the name is there only where the search can know.
    fn not_found(&self, name: &Name<'_>, searched: &str) -> Error {
        let gaps: String = self.gaps().iter().map(|gap| format!(" {}", gap.reason)).collect();
        let Name { whole, last, .. } = name;
        Code::SymbolNotFound.because(if !gaps.is_empty() {
            format!("`{whole}` was not found in {searched}, but the search has gaps. Check its spelling.{gaps}")
        } else if name.qualifiers.is_empty() {
            format!(
                "`{whole}` is neither declared nor used in {searched}. Check its spelling, or look for it with \
                 lsp_workspace_symbols"
            )
        } else {
            // An owner can gain members in ways that no syntax shows.
            format!(
                "`{whole}` was not found in {searched}. Check its spelling, try `{last}` alone, or give the `file` \
                 and `line` of a use"
            )
        })
    }
}

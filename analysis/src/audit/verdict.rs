//! Decides the class of a match that the server did not give as a reference.

use std::collections::{BTreeSet, HashMap};

use protocol::Result;
use protocol::inspect::{FindDeclarationAt, Role};
use serde::de::IgnoredAny;

use super::Auditor;
use crate::Spot;
use crate::server::at;
use crate::spot::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Use,
    Other,
    Text,
    Unresolved,
}

/// How the symbol can be reached, which rules out some matches that nothing resolves.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Member,
    /// A member that a string can name.
    Key,
    TopLevel,
    Unknown,
}

impl Reach {
    pub fn is_member(self) -> bool {
        matches!(self, Self::Member | Self::Key)
    }
}

impl Auditor<'_> {
    pub(super) async fn judge(&self, spots: &[Spot]) -> Result<Vec<Class>> {
        let syntax = self.cx.classify(spots).await?;
        let roles: Vec<_> = syntax.iter().map(|syntax| syntax.role).collect();
        // One question answers for all the matches in a file that must mean the same.
        let (mut questions, mut twins) = (Vec::new(), HashMap::new());
        let mut ask = |spot: &Spot, meaning: Option<u64>| {
            let index = meaning.map_or(questions.len(), |meaning| {
                *twins.entry((spot.moved_to(Default::default()), meaning)).or_insert(questions.len())
            });
            questions.extend((index == questions.len()).then(|| spot.clone()));
            index
        };
        let plans: Vec<_> = spots
            .iter()
            .zip(&syntax)
            .map(|(spot, syntax)| {
                self.at_a_glance(spot, syntax.role).ok_or_else(|| ask(spot, syntax.meaning))
            })
            .collect();
        let definitions = match self.sure_definitions(&questions).await {
            Err(error) if self.cx.is_late() => {
                self.cx.note().add(format!("The audit was cut short: {}.", error.message));
                vec![Vec::new(); questions.len()]
            }
            other => other?,
        };
        // Where a match leads to another match, that one's syntax tells what it is.
        let mut known: HashMap<&Spot, Role> = spots.iter().zip(roles.iter().copied()).collect();
        let landings = definitions.iter().flatten().map(|span| &span.start);
        let unknown =
            landings.filter(|spot| !known.contains_key(spot) && !self.symbol.declarations.contains(spot));
        let unknown: BTreeSet<_> =
            unknown.filter(|spot| self.hits.contains(spot) || self.classes.contains_key(spot)).collect();
        let unknown: Vec<_> = unknown.into_iter().cloned().collect();
        known.extend(
            unknown.iter().zip(self.cx.classify(&unknown).await?.into_iter().map(|syntax| syntax.role)),
        );
        let class = |((spot, role), plan): ((&Spot, Role), Result<Class, usize>)| {
            plan.unwrap_or_else(|question| match definitions[question].as_slice() {
                [] => self.by_syntax(spot, role),
                definition => self.by_definition(spot, definition, &known),
            })
        };
        Ok(spots.iter().zip(roles).zip(plans).map(class).collect())
    }

    async fn sure_definitions(&self, spots: &[Spot]) -> Result<Vec<Vec<Span>>> {
        let mut definitions = self.server.definitions(spots).await?;
        if self.traits.guesses_definitions && !spots.is_empty() {
            let calls = spots.iter().map(at).collect();
            let hovers =
                self.server.batch::<Option<IgnoredAny>>("textDocument/hover", calls, Vec::new()).await?;
            let guesses =
                definitions.iter_mut().zip(hovers.results).filter(|(_, hover)| !matches!(hover, Ok(Some(_))));
            guesses.for_each(|(definition, _)| definition.clear());
        }
        Ok(definitions)
    }

    /// The class of a match that needs no question to the server.
    fn at_a_glance(&self, spot: &Spot, role: Role) -> Option<Class> {
        // A component is defined where its module is.
        let is_component =
            || self.symbol.declarations.iter().any(|own| self.cx.stand_in_for(&own.file).is_some());
        match role {
            _ if self.exports.contains(spot) => Some(Class::Use),
            _ if self.reach == Reach::TopLevel && self.bindings.contains(spot) => Some(Class::Use),
            _ if self.family.contains(spot) => Some(Class::Unresolved),
            Role::Text => Some(Class::Text),
            Role::Quoted if self.reach != Reach::Key => Some(Class::Text),
            // It may be part of a module's path.
            Role::NotASymbol if self.symbol.is_named || is_component() => Some(Class::Other),
            Role::Key | Role::Attribute if self.reach == Reach::TopLevel => Some(Class::Other),
            _ if self.traits.roles_are_coarse => None,
            Role::Name if self.reach.is_member() && !self.symbol.is_declared_in(&spot.file) => {
                Some(Class::Other)
            }
            _ => None,
        }
    }

    fn by_definition(&self, spot: &Spot, definition: &[Span], roles: &HashMap<&Spot, Role>) -> Class {
        let own = if self.traits.definition_adds_signature { &definition[..1] } else { definition };
        let is_ours = |spot: &Spot| {
            // The server joins merged and inherited declarations into one symbol.
            self.symbol.declarations.contains(spot)
                || self.exports.contains(spot)
                || self.forwarding_lines.contains(&spot.line_start())
                // A variable that takes the symbol from its module, as in `const { a } = await import(…)`.
                || (self.reach == Reach::TopLevel && roles.get(spot) == Some(&Role::Import) && (self.hits.contains(spot) || self.bindings.contains(spot)))
                || (self.hits.contains(spot) && roles.get(spot) == Some(&Role::Declaration))
        };
        // Where an import or a component's event cannot be followed, a definition stops at it.
        let is_dead_end = |spot: &Spot| {
            let is_settled = self.hits.contains(spot) || self.bindings.contains(spot);
            matches!(roles.get(spot), Some(Role::Import | Role::Attribute | Role::Unknown)) && !is_settled
        };
        // In `{ a }`, one name is both a use and a property that holds the symbol.
        let holds_ours = |spot: &Spot| self.hits.contains(spot) && roles.get(spot) == Some(&Role::Name);
        // A variable that an import rebinds further down may not hold the symbol yet.
        let is_bound_later = self
            .bindings
            .range(spot..)
            .find(|later| *later != spot)
            .is_some_and(|later| later.file == spot.file);
        let has_rival = own.iter().any(|span| span.start.file == spot.file && !is_ours(&span.start));
        if own.iter().any(|span| is_ours(&span.start)) {
            if has_rival && is_bound_later { Class::Unresolved } else { Class::Use }
        } else if definition.iter().all(|span| is_dead_end(&span.start))
            || own.iter().any(|span| {
                holds_ours(&span.start)
                    || self.family.contains(&span.start)
                    || self.may_be_a_build_of_ours(span)
            })
        {
            Class::Unresolved
        } else {
            Class::Other
        }
    }

    /// Packages often import each other's compiled output, which no server links to the source.
    fn may_be_a_build_of_ours(&self, span: &Span) -> bool {
        let file = &span.start.file;
        let name = file.as_os_str().as_encoded_bytes();
        let is_stub = self.is_own(file)
            && self.traits.stub_suffixes.iter().any(|suffix| name.ends_with(suffix.as_bytes()));
        let has_own_source = self.symbol.declarations.iter().any(|spot| self.is_own(&spot.file));
        span.fits(&self.symbol.name)
            && has_own_source
            && !self.symbol.is_declared_in(file)
            && (is_stub || self.is_build_output(file))
    }

    /// The class of a match that the server does not resolve.
    fn by_syntax(&self, spot: &Spot, role: Role) -> Class {
        match role {
            Role::NotASymbol => Class::Other,
            _ if self.traits.roles_are_coarse => Class::Unresolved,
            // In the declaring file, code that the server deems unreachable may declare it again.
            Role::Declaration if self.reach == Reach::TopLevel && !self.symbol.is_declared_in(&spot.file) => {
                Class::Other
            }
            _ => Class::Unresolved,
        }
    }

    pub(super) async fn find_reach(&self) -> Reach {
        let mut reaches = Vec::new();
        for spot in &self.symbol.declarations {
            let request = FindDeclarationAt { file: spot.file.to_path_buf(), position: spot.position };
            reaches.push(match self.cx.inspect(&request).await.unwrap_or_default() {
                Some(declaration) if ["key", "property"].contains(&declaration.kind.as_str()) => Reach::Key,
                Some(declaration) if declaration.member => Reach::Member,
                Some(_) => Reach::TopLevel,
                None => Reach::Unknown,
            });
        }
        reaches.dedup();
        if let [reach] = reaches[..] { reach } else { Reach::Unknown }
    }

    /// Drops the hits that lead only to a dependency's namesake, as `set[int]` beside a method `set`.
    pub(super) async fn recheck_hits(&mut self) -> Result<()> {
        if !self.traits.references_need_recheck {
            return Ok(());
        }
        let beside = |hit: &&Spot| {
            self.symbol.is_declared_in(&hit.file)
                && self.is_own(&hit.file)
                && !self.symbol.declarations.contains(hit)
        };
        let suspects: Vec<_> = self.hits.iter().filter(beside).cloned().collect();
        for (hit, definition) in suspects.iter().zip(self.server.definitions(&suspects).await?) {
            let is_foreign = |span: &Span| !self.is_own(&span.start.file) && !self.hits.contains(&span.start);
            if !definition.is_empty() && definition.iter().all(is_foreign) {
                self.hits.remove(hit);
            }
        }
        Ok(())
    }
}

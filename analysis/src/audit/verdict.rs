//! Decides the class of a match that the server did not give as a reference.

use std::collections::{BTreeSet, HashMap};

use protocol::Result;
use protocol::inspect::{ListDeclarations, Role};

use super::Auditor;
use crate::Spot;
use crate::place::names_something;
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
    TopLevel,
    Unknown,
}

impl Auditor<'_> {
    pub(super) async fn judge(&self, spots: &[Spot]) -> Result<Vec<Class>> {
        let roles: Vec<_> = self.cx.classify(spots).await?.into_iter().map(|syntax| syntax.role).collect();
        let code: Vec<_> = spots
            .iter()
            .zip(&roles)
            .filter(|(_, role)| names_something(**role))
            .map(|(spot, _)| spot.clone())
            .collect();
        let definitions = match self.server.definitions(&code).await {
            Err(error) if self.cx.is_late() => {
                self.cx.note().add(format!("The audit was cut short: {}.", error.message));
                vec![Vec::new(); code.len()]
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
        let reach = if definitions.iter().any(Vec::is_empty) { self.reach().await } else { Reach::Unknown };

        let mut definitions = definitions.iter();
        let class = |(spot, role): (&Spot, Role)| match role {
            Role::Text => Class::Text,
            Role::NotASymbol => Class::Other,
            _ => match definitions.next().map(Vec::as_slice) {
                Some(definition @ [_, ..]) => self.by_definition(spot, definition, &known),
                _ => self.by_syntax(spot, role, reach),
            },
        };
        Ok(spots.iter().zip(roles).map(class).collect())
    }

    fn by_definition(&self, spot: &Spot, definition: &[Span], roles: &HashMap<&Spot, Role>) -> Class {
        let own = if self.traits.definition_adds_signature { &definition[..1] } else { definition };
        let is_ours = |spot: &Spot| {
            // The server joins merged and inherited declarations into one symbol.
            self.symbol.declarations.contains(spot)
                || self.exports.contains(spot)
                || (self.hits.contains(spot) && roles.get(spot) == Some(&Role::Declaration))
        };
        // Where an import cannot be followed, a definition stops at it.
        let is_dead_end = |spot: &Spot| {
            let is_settled = self.hits.contains(spot) || self.bindings.contains(spot);
            matches!(roles.get(spot), Some(Role::Import | Role::Unknown)) && !is_settled
        };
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
            || own.iter().any(|span| self.may_be_a_build_of_ours(span))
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

    fn by_syntax(&self, spot: &Spot, role: Role, reach: Reach) -> Class {
        // In the declaring file, code that the server deems unreachable may declare or use it again.
        let elsewhere = !self.symbol.is_declared_in(&spot.file) && !self.symbol.declarations.is_empty();
        match (role, reach) {
            (Role::Key, Reach::TopLevel) => Class::Other,
            (Role::Declaration, Reach::TopLevel) | (Role::Name, Reach::Member) if elsewhere => Class::Other,
            _ => Class::Unresolved,
        }
    }

    pub(super) async fn reach(&self) -> Reach {
        let mut reaches = Vec::new();
        for spot in &self.symbol.declarations {
            let declared = self
                .cx
                .inspect(&ListDeclarations { file: spot.file.to_path_buf() })
                .await
                .unwrap_or_default();
            reaches.push(match declared.iter().find(|declaration| declaration.position == spot.position) {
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

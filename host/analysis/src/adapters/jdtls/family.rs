//! The declarations that are one symbol with a method, because they must share its name.
//!
//! The server follows overrides only up or down from where it is asked. It misses a sibling, a record's component,
//! and a method that implements an interface only in an heir of its class.

use std::collections::{BTreeMap, BTreeSet};

use lsp::read::Excerpt;
use messages::inspect::FindDeclarations;
use messages::ledger::{FindMixers, Profile, Signature};
use protocol::{Position, Result};
use serde::de::IgnoredAny;
use serde_json::json;

use super::in_libraries;
use super::lineage::{Lineages, classes_at};
use crate::Spot;
use crate::adapters::Member;
use crate::server::{Server, at};
use crate::spot::{Span, split_at};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Same,
    /// Methods that may override or be overridden, where a type variable hides whether they do.
    Likely,
    /// Other methods that a call with the same number of arguments could mean.
    Overloads,
    /// Those of the family that override a library's method.
    OverridesLibrary,
    /// The names of bases that may declare the method too.
    UnknownBases,
}

impl Part {
    const ALL: [Self; 5] =
        [Self::Same, Self::Likely, Self::Overloads, Self::OverridesLibrary, Self::UnknownBases];

    fn question(self) -> &'static str {
        ["family", "likely family", "overloads", "library overrides", "unknown bases"][self as usize]
    }
}

#[derive(Clone)]
struct Method {
    spot: Spot,
    signature: Signature,
    class: Spot,
    class_name: Option<String>,
    bases: Vec<Position>,
    tied: Vec<Position>,
}

impl Method {
    fn new(spot: &Spot, profile: &Profile) -> Option<Self> {
        let owner = profile.owner.as_ref()?;
        Some(Self {
            spot: spot.clone(),
            signature: profile.signature.clone()?,
            class: spot.moved_to(owner.position),
            class_name: owner.name.clone(),
            bases: owner.bases.clone(),
            tied: profile.tied.clone(),
        })
    }
}

#[derive(Debug, PartialEq)]
enum Likeness {
    Same,
    /// They differ only where one has a type variable.
    Maybe,
    Different,
}

fn likeness(a: &Signature, b: &Signature) -> Likeness {
    let pairs = || a.parameters.iter().zip(&b.parameters);
    match () {
        () if a.parameters.len() != b.parameters.len() => Likeness::Different,
        () if pairs().any(|pair| matches!(pair, (Some(a), Some(b)) if a != b)) => Likeness::Different,
        () if pairs().all(|(a, b)| a.is_some() && b.is_some()) => Likeness::Same,
        () => Likeness::Maybe,
    }
}

pub struct Family<'a> {
    server: &'a Server<'a>,
    member: Member<'a>,
    methods: Vec<Method>,
    /// The namesakes that are not known to belong to it.
    others: Vec<Method>,
    lineages: Lineages,
    /// The classes with several bases that may descend from one of the family's.
    mixers: BTreeSet<Spot>,
    searched: BTreeSet<String>,
    parts: BTreeMap<Part, BTreeSet<Spot>>,
}

impl<'a> Family<'a> {
    pub async fn part(server: &'a Server<'a>, member: Member<'a>, part: Part) -> Result<BTreeSet<Spot>> {
        let Some(own) = member.declarations.first() else { return Ok(BTreeSet::new()) };
        if let Some(known) = server.recall(part.question(), own) {
            return Ok(known.into_iter().map(|span| span.start).collect());
        }
        let mut parts = match Self::of(server, member).await? {
            Some(family) => family.conclude().await?,
            None => [(Part::Same, member.profile.tied.iter().map(|at| own.moved_to(*at)).collect())].into(),
        };
        for part in Part::ALL {
            let spans =
                parts.get(&part).into_iter().flatten().map(|it| Span { start: it.clone(), end: it.position });
            server.remember(part.question(), [(own.clone(), spans.collect())]);
        }
        Ok(parts.remove(&part).unwrap_or_default())
    }

    /// The methods of another name that one of the family would repeat, override or hide under that name.
    pub async fn rivals(server: &'a Server<'a>, member: Member<'a>, name: &str) -> Result<BTreeSet<Spot>> {
        let Some(mut family) = Self::of(server, member).await? else { return Ok(BTreeSet::new()) };
        let rivals = family.namesakes(name).await?;
        let collides = |rival: &&Method| {
            let is_alike = |own: &Method| likeness(&own.signature, &rival.signature) != Likeness::Different;
            family.methods.iter().any(|own| is_alike(own) && family.are_related(own, rival))
        };
        Ok(rivals.iter().filter(collides).map(|rival| rival.spot.clone()).collect())
    }

    async fn of(server: &'a Server<'a>, member: Member<'a>) -> Result<Option<Self>> {
        let Some(own) = member.declarations.first().and_then(|own| Method::new(own, member.profile)) else {
            return Ok(None);
        };
        let mut lineages = Lineages::default();
        lineages.add(server, [(own.class.clone(), own.bases.clone())].into()).await?;
        let (others, mixers, searched, parts) = Default::default();
        let mut family =
            Self { server, member, methods: vec![own], others, lineages, mixers, searched, parts };
        family.others = family.namesakes(member.name).await?;
        let mut next = 0;
        while let Some(method) = family.methods.get(next).filter(|it| it.signature.is_virtual).cloned() {
            family.join_kin_of(&method).await?;
            next += 1;
        }
        Ok(Some(family))
    }

    /// The methods of a name that a call of the symbol could fit, with their classes' ancestors learned.
    async fn namesakes(&mut self, name: &str) -> Result<Vec<Method>> {
        let (cx, scope, own) = (self.server.cx, self.member.scope, &self.methods[0]);
        let request = FindDeclarations { scope: scope.clone(), name: name.into(), substring: false };
        let spots = Vec::from_iter(cx.search(scope, request).await?.iter().map(Spot::from));
        let profiles = cx.profiles(&spots, false).await?;
        let mut found =
            Vec::from_iter(spots.iter().zip(&profiles).filter_map(|(spot, it)| Method::new(spot, it)));
        let meets = |a: &Signature, b: &Signature| a.takes(b.parameters.len()) || b.takes(a.parameters.len());
        found.retain(|it| it.spot != own.spot && meets(&it.signature, &own.signature));
        self.lineages
            .add(self.server, found.iter().map(|it| (it.class.clone(), it.bases.clone())).collect())
            .await?;
        Ok(found)
    }

    fn descends(&self, heir: &Spot, base: &Spot) -> bool {
        self.lineages.of(heir).contains(base)
    }

    /// Whether one object can have both methods.
    fn are_related(&self, a: &Method, b: &Method) -> bool {
        let has_both = |class| [&a.class, &b.class].iter().all(|own| self.descends(class, own));
        [&a.class, &b.class].into_iter().chain(&self.mixers).any(has_both)
    }

    fn is_root(&self, method: &Method) -> bool {
        let ancestors = self.lineages.of(&method.class);
        !self.methods.iter().any(|other| other.class != method.class && ancestors.contains(&other.class))
    }

    async fn find_mixers(&mut self, method: &Method) -> Result<()> {
        let (server, scope) = (self.server, self.member.scope);
        // The heirs of a class are among those of its base.
        let class = method.class_name.clone().filter(|_| self.is_root(method));
        let Some(class) = class.filter(|class| self.searched.insert(class.clone())) else { return Ok(()) };
        let found = server.cx.search(scope, FindMixers { scope: scope.clone(), class }).await?;
        let found =
            classes_at(server, found.into_iter().map(|(file, at)| Spot::new(file, at)).collect()).await?;
        self.mixers.extend(found.keys().cloned());
        self.lineages.add(server, found.into_values().collect()).await
    }

    async fn join_kin_of(&mut self, method: &Method) -> Result<()> {
        self.find_mixers(method).await?;
        for other in std::mem::take(&mut self.others) {
            let may_be_kin =
                other.signature.is_virtual && other.class != method.class && self.are_related(method, &other);
            let is_kin = match likeness(&method.signature, &other.signature) {
                Likeness::Same => may_be_kin,
                Likeness::Maybe => may_be_kin && self.is_override(method, &other).await?,
                Likeness::Different => false,
            };
            if is_kin { &mut self.methods } else { &mut self.others }.push(other);
        }
        Ok(())
    }

    /// Asks the server, which knows what the type variables stand for. What it cannot tell is noted as likely.
    async fn is_override(&mut self, method: &Method, other: &Method) -> Result<bool> {
        let pair = [(method, other), (other, method)]
            .into_iter()
            .find(|(heir, base)| self.descends(&heir.class, &base.class));
        let Some((lower, upper)) = pair else {
            self.parts.entry(Part::Likely).or_default().insert(other.spot.clone());
            return Ok(false);
        };
        let overrides = match self.server.recall("overrides", &upper.spot) {
            Some(known) => known,
            None => self.server.spans("textDocument/implementation", &upper.spot, Vec::new()).await?,
        };
        let is_listed = overrides.iter().any(|span| span.start == lower.spot);
        // With no list at all, the server may have failed on a class that it cannot resolve.
        if overrides.is_empty() && lower.signature.overrides && upper.signature.is_abstract {
            self.parts.entry(Part::Likely).or_default().insert(other.spot.clone());
        }
        self.server.remember("overrides", [(upper.spot.clone(), overrides)]);
        Ok(is_listed)
    }

    async fn conclude(mut self) -> Result<BTreeMap<Part, BTreeSet<Spot>>> {
        let names = |it: &Method| {
            Vec::from_iter(it.tied.iter().map(|at| it.spot.moved_to(*at)).chain([it.spot.clone()]))
        };
        let same = BTreeSet::from_iter(self.methods.iter().flat_map(names));
        let is_overload = |other: &&Method| self.methods.iter().any(|own| self.are_related(own, other));
        let overloads = BTreeSet::from_iter(self.others.iter().filter(is_overload).map(|it| it.spot.clone()));
        self.parts.entry(Part::Likely).or_default().retain(|spot| !same.contains(spot));
        self.parts.extend([(Part::Overloads, &overloads - &same), (Part::Same, same)]);
        self.look_into_libraries().await?;
        Ok(self.parts)
    }

    async fn look_into_libraries(&mut self) -> Result<()> {
        let mut roots = self.methods.iter().filter(|it| self.is_root(it));
        if let Some(root) = roots.find(|root| root.signature.overrides) {
            self.parts.insert(Part::OverridesLibrary, [root.spot.clone()].into());
            return Ok(());
        }
        let public = Vec::from_iter(
            self.methods.iter().filter(|it| it.signature.is_virtual && it.signature.is_public),
        );
        let inherits = |mixer: &&Spot| public.iter().any(|own| self.descends(mixer, &own.class));
        let classes = public.iter().map(|it| &it.class).chain(self.mixers.iter().filter(inherits));
        let bases =
            Vec::from_iter(BTreeSet::from_iter(classes.flat_map(|class| self.lineages.foreign_bases(class))));
        let found = bases.iter().zip(in_libraries(self.server, &bases).await?);
        let missing = BTreeSet::from_iter(found.filter(|(_, it)| it.is_none()).map(|(base, _)| base.clone()));
        if bases.is_empty() || !missing.is_empty() {
            self.parts.insert(Part::UnknownBases, missing);
            return Ok(());
        }
        // It shows nothing of a library's methods, but refuses to rename one that overrides them.
        let (file, mut params) = at(&self.methods[0].spot);
        params["newName"] = json!(format!("{}Renamed", self.member.name));
        let answers =
            self.server.batch::<IgnoredAny>("textDocument/rename", vec![(file, params)], Vec::new()).await?;
        match answers.results.into_iter().next() {
            Some(Ok(_)) => None,
            Some(Err(refusal)) if refusal.message.contains("binary") => {
                self.parts.insert(Part::OverridesLibrary, [self.methods[0].spot.clone()].into())
            }
            _ => self.parts.insert(Part::UnknownBases, bases.into_iter().collect()),
        };
        Ok(())
    }
}

/// Leaves out the calls of another class's override, and those that `super` fixes on another method.
pub async fn that_may_run(
    server: &Server<'_>,
    spot: &Spot,
    profile: &Profile,
    mut calls: Vec<Spot>,
) -> Result<Vec<Spot>> {
    let Some(own) = Method::new(spot, profile).filter(|own| own.signature.is_virtual) else {
        return Ok(calls);
    };
    if server.recall(Part::Same.question(), spot).is_some_and(|family| family.len() == 1) {
        return Ok(calls);
    }
    let mut lineages = Lineages::default();
    lineages.add(server, [(own.class.clone(), own.bases)].into()).await?;
    let definitions = server.definitions(&calls).await?;
    let landings =
        Vec::from_iter(BTreeSet::from_iter(definitions.iter().flatten().map(|span| span.start.clone())));
    let profiles = server.cx.profiles(&landings, false).await?;
    let methods = landings.iter().zip(&profiles).filter_map(|(spot, profile)| Method::new(spot, profile));
    let ancestors = lineages.of(&own.class);
    let is_apart = |it: &Method| {
        !own.signature.is_abstract && !it.signature.is_abstract && !ancestors.contains(&it.class)
    };
    let apart = BTreeSet::from_iter(methods.filter(is_apart).map(|it| it.spot));
    let excerpts = server.cx.excerpts(&calls).await?;
    let may_run = |((call, definition), excerpt): ((&Spot, &Vec<Span>), &Result<Option<Excerpt>>)| {
        let is_fixed =
            matches!(excerpt, Ok(Some(line)) if split_at(line, call.position).0.ends_with("super."));
        !definition.iter().any(|span| apart.contains(&span.start) || (is_fixed && span.start != *spot))
    };
    let mut kept = Vec::from_iter(calls.iter().zip(&definitions).zip(&excerpts).map(may_run)).into_iter();
    calls.retain(|_| kept.next() == Some(true));
    Ok(calls)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_type_variable_leaves_two_signatures_in_doubt() {
        let signature = |types: &str| Signature {
            parameters: types.split_whitespace().map(|name| (name != "?").then(|| name.into())).collect(),
            ..Signature::default()
        };
        for (a, b, expected) in [
            ("", "", Likeness::Same),
            ("int List", "int List", Likeness::Same),
            ("int", "int int", Likeness::Different),
            ("int ?", "long String", Likeness::Different),
            ("int ?", "int String", Likeness::Maybe),
            ("?", "?", Likeness::Maybe),
        ] {
            assert_eq!(likeness(&signature(a), &signature(b)), expected, "{a} and {b}");
        }
    }
}

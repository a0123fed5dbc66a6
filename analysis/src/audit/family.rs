//! The members that override the symbol or that it overrides, for a server that keeps them apart. A
//! call of one may run another.

use std::collections::{BTreeMap, BTreeSet};

use lsp_types::TypeHierarchyItem;
use protocol::Result;
use protocol::inspect::{Declaration, FindDeclarations};
use serde_json::json;

use super::Auditor;
use crate::Spot;
use crate::server::{at, span};
use crate::spot::Span;

/// Each class with its direct bases.
type Bases = BTreeMap<Spot, Vec<Spot>>;

impl Auditor<'_> {
    pub(super) async fn find_family(&self) -> Result<BTreeSet<Spot>> {
        if self.traits.declaration_is_overridden && self.reach.is_member() {
            let mut family = BTreeSet::new();
            for own in &self.symbol.declarations {
                let above = self.server.spans("textDocument/declaration", own, Vec::new()).await?;
                family.extend(above.into_iter().map(|span| span.start));
            }
            return Ok(&family - &self.symbol.declarations);
        }
        let (Some(root_class), Some(own)) =
            (&self.traits.root_class, self.symbol.declarations.first().filter(|_| self.reach.is_member()))
        else {
            return Ok(BTreeSet::new());
        };
        let family = match self.server.recall("family", own) {
            Some(known) => known,
            None => {
                let as_span = |start: Spot| Span { end: start.position, start };
                let family: Vec<_> =
                    self.relatives(root_class, &self.symbol.name).await?.into_iter().map(as_span).collect();
                self.server.remember("family", [(own.clone(), family.clone())]);
                family
            }
        };
        Ok(family.into_iter().map(|span| span.start).collect())
    }

    /// The members that the symbol would override, or be overridden or replaced by, under another name.
    pub(super) async fn find_rivals(&self, name: &str) -> Result<BTreeSet<Spot>> {
        match self.traits.root_class.as_ref().filter(|_| self.reach.is_member()) {
            Some(root_class) => Ok(self.relatives(root_class, name).await?.into_iter().collect()),
            None => Ok(BTreeSet::new()),
        }
    }

    /// The members of that name, each with its class.
    async fn members(&self, name: &str) -> Result<Vec<(Spot, Spot)>> {
        let request = FindDeclarations { scope: self.scope.clone(), name: name.into(), substring: false };
        let with_class = |member: Declaration| {
            let spot = Spot::new(member.file, member.position);
            Some((spot.moved_to(member.owner.filter(|_| member.member)?), spot))
        };
        Ok(self.cx.search(&self.scope, request).await?.into_iter().filter_map(with_class).collect())
    }

    async fn relatives(&self, root_class: &str, name: &str) -> Result<Vec<Spot>> {
        let members = self.members(&self.symbol.name).await?.into_iter();
        let (ours, mut others): (Vec<_>, Vec<_>) =
            members.partition(|(_, member)| self.symbol.declarations.contains(member));
        let is_own_name = name == self.symbol.name;
        if !is_own_name {
            others = self.members(name).await?;
        }
        let Some((own_class, _)) = ours.first() else { return Ok(Vec::new()) };
        let classes: BTreeSet<_> = others.iter().map(|(class, _)| class).chain([own_class]).collect();
        let bases = self.bases(classes, root_class).await?;

        let above = ancestors(&bases, own_class);
        let is_related = |class: &Spot| match class == own_class {
            true => !is_own_name,
            false => above.contains(class) || ancestors(&bases, class).contains(own_class),
        };
        let mut family: Vec<_> =
            others.iter().filter(|(class, _)| is_related(class)).map(|(_, member)| member.clone()).collect();
        for class in above.iter().filter(|class| !self.is_own(&class.file)) {
            let declared = self.cx.declarations_of(&self.server, &class.file).await?;
            let Some(outer) = declared.iter().find(|declaration| declaration.position == class.position)
            else {
                continue;
            };
            let is_namesake =
                |member: &&Declaration| member.name == name && member.containers.last() == Some(&outer.name);
            family.extend(declared.iter().filter(is_namesake).map(|member| class.moved_to(member.position)));
        }
        Ok(family)
    }

    async fn bases(&self, classes: BTreeSet<&Spot>, root_class: &str) -> Result<Bases> {
        type Items = Option<Vec<TypeHierarchyItem>>;
        let placed = |items: Items| {
            let items = items.into_iter().flatten().filter(|item| item.name != root_class);
            items
                .filter_map(|item| Some((span(&item.uri, item.selection_range)?.start, item)))
                .collect::<Vec<_>>()
        };
        let calls = classes.into_iter().map(at).collect();
        let prepared =
            self.server.batch::<Items>("textDocument/prepareTypeHierarchy", calls, Vec::new()).await?;
        let mut pending: BTreeMap<_, _> = prepared.results.into_iter().flatten().flat_map(placed).collect();
        let mut bases = Bases::new();
        while !pending.is_empty() {
            let calls = pending.iter().map(|(class, item)| (&*class.file, json!({"item": item}))).collect();
            let answers = self.server.batch::<Items>("typeHierarchy/supertypes", calls, Vec::new()).await?;
            for (class, answer) in std::mem::take(&mut pending).into_keys().zip(answers.results) {
                let direct = placed(answer?);
                bases.insert(class, direct.iter().map(|(base, _)| base.clone()).collect());
                pending.extend(direct);
            }
            pending.retain(|class, _| !bases.contains_key(class));
        }
        Ok(bases)
    }
}

fn ancestors<'a>(bases: &'a Bases, class: &'a Spot) -> BTreeSet<&'a Spot> {
    let mut found = BTreeSet::new();
    let mut pending = vec![class];
    while let Some(class) = pending.pop() {
        pending.extend(bases.get(class).into_iter().flatten().filter(|base| found.insert(*base)));
    }
    found
}

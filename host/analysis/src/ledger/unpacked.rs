//! `const { a } = b` is two symbols in one place: it reads a member, and declares a variable.

use std::collections::BTreeSet;

use messages::inspect::Role;
use messages::ledger::{Form, Unpacked};
use protocol::Result;

use super::inquiry::{self, Inquiry};
use super::{Ledger, Verdict};
use crate::server::Server;
use crate::spot::Span;
use crate::{Context, Spot, Target};

/// Which of the two a question at such a place is about.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Variable,
    Member,
}

impl Inquiry<'_> {
    /// A place that means the variable alone. At its declaration, a server would add every use of the member.
    pub(super) async fn plain_use(&self) -> Result<Option<Spot>> {
        let in_file = self.matches.keys().filter(|spot| self.identity.is_declared_in(&spot.file));
        let mut spots = Vec::from_iter(in_file.cloned());
        let mut sites = self.cx.sites(&spots).await?.into_iter();
        spots.retain(|_| {
            sites.next().is_some_and(|site| {
                site.role == Role::Name && !matches!(site.form, Form::Shorthand | Form::Unpacked)
            })
        });
        let definitions = self.server.definitions(&spots).await?;
        Ok(spots.into_iter().zip(definitions).find_map(|(spot, definition)| {
            definition.iter().any(|span| self.identity.declarations.contains(&span.start)).then_some(spot)
        }))
    }
}

impl Ledger {
    /// Adds the member's uses to the variable's, if the place that was asked about means both. A prop is also
    /// meant at its variable's uses, as it is where one declaration makes both.
    pub(super) async fn with_unpacked_member(mut self, cx: &Context, target: &Target) -> Result<Self> {
        let is_meant = match self.profile.unpacks {
            Some(Unpacked::Prop) => true,
            Some(Unpacked::Member) => self.declarations.contains(&target.spot),
            None => false,
        };
        let Some(spot) = self.declarations.first().filter(|_| is_meant).cloned() else { return Ok(self) };
        let target = Target { spot, name: Some(self.name.clone()), ..target.clone() };
        let member = Box::pin(inquiry::run(cx, &target, Side::Member)).await?;
        for (spot, verdict) in member.entries {
            let known = self.entries.entry(spot).or_insert(verdict);
            *known = std::cmp::max_by_key(*known, verdict, |verdict| match verdict {
                Verdict::Not(_) | Verdict::Prose => 0,
                Verdict::Open(_) => 1,
                Verdict::Use => 2,
            });
        }
        self.declarations.extend(member.declarations);
        self.exposure.extend(member.exposure);
        Ok(Self { covered: member.covered, ..self })
    }

    /// Those of a member's uses that name a variable which unpacks it. A server lists the imports of an exported
    /// one, and their uses, among the member's.
    pub(crate) async fn unpacked_into(
        &self,
        server: &Server<'_>,
        bindings: &BTreeSet<Spot>,
        uses: &BTreeSet<Spot>,
    ) -> Result<BTreeSet<Spot>> {
        let is_in_one_file = bindings.first().map(|it| &it.file) == bindings.last().map(|it| &it.file);
        if !self.sort().is_member() || is_in_one_file {
            return Ok(BTreeSet::new());
        }
        let uses = Vec::from_iter(uses.iter().cloned());
        let definitions = server.adapter().sure_definitions(server, &uses, self.sort()).await?;
        // In `f({ a })`, a second definition shows that the key is the member's.
        let names_variable = |(spot, definition): &(Spot, Vec<Span>)| match &definition[..] {
            [only] => only.start.file != spot.file && bindings.contains(&only.start),
            _ => false,
        };
        Ok(uses.into_iter().zip(definitions).filter(names_variable).map(|(spot, _)| spot).collect())
    }
}

//! Declarations that a server keeps apart, though a build or a call can take one for the other.

use std::collections::BTreeSet;

use messages::inspect::Role;
use messages::ledger::{Sort, Ties, Variant};
use protocol::Result;

use super::inquiry::Inquiry;
use super::{Doubt, Proof, Verdict};
use crate::Spot;

/// Why one of two namesakes may be used in the other's place.
pub(crate) fn variant_between(a: &Ties, b: &Ties) -> Option<Variant> {
    match (a.variant, b.variant) {
        _ if a.scope != b.scope => None,
        (Some(Variant::ForBuild), other) | (other, Some(Variant::ForBuild)) => other,
        (a, b) => a.or(b),
    }
}

impl Inquiry<'_> {
    pub(super) async fn settle_ties(&mut self) -> Result<()> {
        let Some(mut own) = self.identity.profile.ties.clone() else { return Ok(()) };
        let is_other = |spot: &&Spot| self.verdict(spot) == Some(Verdict::Not(Proof::OtherDeclaration));
        let others = self.matches.keys().filter(is_other).flat_map(|spot| self.landings(spot).chain([spot]));
        let declares = |spot: &&Spot| {
            self.site(spot).is_some_and(|site| site.role != Role::Text) && !self.hits.contains(spot)
        };
        let others = self.ties_of(others.filter(declares).cloned().collect()).await?;
        if self.symbol.sort == Sort::Method && !others.is_empty() {
            // The methods that the server has joined to this one bring their own kin.
            for (_, kin) in self.ties_of(self.hits.clone()).await? {
                own.is_virtual |= kin.is_virtual;
                own.has_hidden_kin |= kin.has_hidden_kin;
            }
        }
        for (spot, other) in others {
            let may_override = self.symbol.sort == Sort::Method
                && (own.has_hidden_kin && (own.is_virtual || other.is_virtual)
                    || other.has_hidden_kin && own.is_virtual);
            let doubt = match variant_between(&own, &other) {
                Some(Variant::ForBuild) => Doubt::TwinModule,
                Some(Variant::Specialization) => Doubt::Specialization,
                None if may_override && own.scope != other.scope => Doubt::SameShape,
                None => continue,
            };
            self.relatives.insert(spot, doubt);
        }
        Ok(())
    }

    /// Of those among some spots that are declarations.
    async fn ties_of(&self, spots: BTreeSet<Spot>) -> Result<Vec<(Spot, Ties)>> {
        let spots = Vec::from_iter(spots.into_iter().filter(|spot| self.is_own(&spot.file)));
        let profiles = self.cx.unless_late(self.cx.profiles(&spots, false).await)?.unwrap_or_default();
        Ok(spots.into_iter().zip(profiles).filter_map(|(spot, it)| Some((spot, it.ties?))).collect())
    }

    /// From a prototype, a server leads to the body if it knows one, and from the body back.
    pub(super) async fn has_only_prototypes(&self) -> Result<bool> {
        let declarations = Vec::from_iter(self.identity.declarations.iter().cloned());
        if !self.identity.profile.ties.as_ref().is_some_and(|ties| ties.is_prototype) {
            return Ok(false);
        }
        let further = self.server.definitions(&declarations).await?.into_iter().flatten();
        let further = BTreeSet::from_iter(further.map(|span| span.start));
        let count = further.len();
        let prototypes = self.ties_of(further).await?.into_iter().filter(|(_, ties)| ties.is_prototype);
        Ok(count > 0 && prototypes.count() == count)
    }
}

//! A name that is two symbols in one place, a variable and a member: in `const { a } = b`, and in `f({ a })`.

use messages::inspect::Role;
use messages::ledger::{Form, Profile, Site, Sort, Unpacked};
use protocol::Result;

use super::inquiry::{self, Inquiry};
use super::{Ledger, References, Verdict};
use crate::spot::Span;
use crate::{Context, Spot, Target};

/// Which of the two a question at such a place is about.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Variable,
    Member,
}

impl Side {
    /// Of the definition of a shorthand such as `f({ a })`, this side's part. `None` if it has only one side.
    pub(super) async fn of_shorthand(
        self,
        cx: &Context,
        at: &Spot,
        definition: &[Span],
    ) -> Result<Option<Vec<Span>>> {
        let is_shorthand = |site: &Site| matches!(site.form, Form::Shorthand | Form::Unpacked);
        if definition.len() < 2 || !cx.sites(std::slice::from_ref(at)).await?.iter().any(is_shorthand) {
            return Ok(None);
        }
        let profiles =
            cx.profiles(&Vec::from_iter(definition.iter().map(|span| span.start.clone())), false).await?;
        // A component's prop is a member and its own variable, and only its own file can name that.
        let has_plain_variable = profiles.iter().any(|it| it.sort != Sort::Unknown && !it.sort.is_member());
        let is_variable = |(span, profile): &(&Span, &Profile)| match has_plain_variable {
            true => profile.sort != Sort::Unknown && !profile.sort.is_member(),
            false => span.start.file == at.file,
        };
        let own = definition.iter().zip(&profiles).filter(|it| is_variable(it) == (self == Self::Variable));
        let own = Vec::from_iter(own.map(|(span, _)| span.clone()));
        Ok((1..definition.len()).contains(&own.len()).then_some(own))
    }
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

    /// After `export const { a } = b`, a server lists the importers of that variable among the member's references.
    /// `bindings` hold every such declaration.
    pub(super) async fn drop_uses_of_variables(&mut self, bindings: &[Spot]) -> Result<()> {
        let mut bindings = Vec::from_iter(bindings.iter().filter(|spot| self.hits.contains(spot)).cloned());
        let mut profiles = self.cx.profiles(&bindings, false).await?.into_iter();
        bindings.retain(|_| profiles.next().is_some_and(|it| it.unpacks.is_some()));
        if bindings.is_empty() {
            return Ok(());
        }
        let (server, hits) = (&self.server, Vec::from_iter(self.hits.iter().cloned()));
        let both_sides = server.definitions(&hits).await?;
        let variables = server.adapter().sure_definitions(server, &hits, Sort::Variable).await?;
        for ((hit, both_sides), variable) in hits.iter().zip(both_sides).zip(variables) {
            // In `f({ a })`, a second definition shows that the key is the member's.
            let variable = variable.first().filter(|_| both_sides.len() == 1);
            if variable.is_some_and(|span| span.start != *hit && bindings.contains(&span.start)) {
                self.hits.remove(hit);
            }
        }
        Ok(())
    }
}

impl Ledger {
    /// Adds the member's uses to the variable's, if the place that was asked about means both. A prop is also
    /// meant at its variable's uses, as it is where one declaration makes both.
    pub(super) async fn with_member_side(mut self, cx: &Context, target: &Target) -> Result<Self> {
        let both = match self.profile.unpacks {
            _ if self.was_asked_at_shorthand => Some(&target.spot),
            Some(Unpacked::Prop) => self.declarations.first(),
            Some(Unpacked::Member) => self.declarations.get(&target.spot),
            None => None,
        };
        let Some(spot) = both.cloned() else { return Ok(self) };
        let target = Target { spot, ..target.clone() };
        let member = Box::pin(inquiry::run(cx, &target, Side::Member, References::Unknown)).await?;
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
}

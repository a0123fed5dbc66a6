//! How something other than a match may reach a symbol.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use messages::inspect::{FindWordIn, Role};
use messages::ledger::{OwnerKind, Sort};
use messages::usage::Reach;
use protocol::Result;

use super::inquiry::Inquiry;
use super::{Doubt, Exposure, Verdict};
use crate::Spot;

/// Real classes have far fewer ancestors.
const MAX_ANCESTORS: usize = 100;

impl Inquiry<'_> {
    pub(super) async fn exposure(&self, entries: &BTreeMap<Spot, Verdict>) -> Result<BTreeSet<Exposure>> {
        let (profile, name) = (&self.identity.profile, &self.identity.name);
        // What is no declaration of its own, such as `exports.a`, has no reach by syntax.
        let is_visible = profile.sort.is_top_level() && !self.symbol.is_private;
        let reach =
            profile.reach.or((is_visible && !self.symbol.has_coarse_roles).then_some(Reach::Exported));
        let mut exposure = BTreeSet::from_iter(reach.and_then(|reach| match reach {
            Reach::Private => None,
            Reach::Exported => Some(Exposure::Exported),
            Reach::Published => Some(Exposure::Published),
            Reach::EntryPoint => Some(Exposure::EntryPoint),
            Reach::Override => Some(Exposure::Inherited),
            Reach::Effects => Some(Exposure::Effects),
            Reach::Dynamic => Some(Exposure::Reflected),
        }));
        let is_listed = |pattern: &String| match pattern.split_once('*') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end),
            None => pattern == name,
        };
        let is_implicit = profile.is_implicit
            || (profile.sort.is_member()
                && self.cx.traits(&self.scope.language).implicit_names.iter().any(is_listed));
        exposure.extend(is_implicit.then_some(Exposure::Implicit));
        exposure.extend(profile.convention.clone().map(Exposure::Convention));
        if self.cx.unless_late(self.has_only_prototypes().await)? == Some(true) {
            exposure.insert(Exposure::Convention(
                "no source here has its body, so the linker finds it elsewhere".into(),
            ));
        }
        exposure.extend(profile.purpose.generated.then_some(Exposure::Generated));
        exposure.extend(profile.purpose.fixture.then_some(Exposure::Reflected));
        let overridden =
            self.relatives.iter().filter(|(_, doubt)| **doubt == Doubt::Override).map(|(spot, _)| spot);
        let foreign =
            overridden.filter(|spot| !self.is_own(&spot.file)).chain(&self.callers.overridden).next();
        exposure.extend(foreign.cloned().map(Exposure::Dependency));
        let by_library = self.server.adapter().exposure(&self.server, self.member()).await;
        exposure.extend(self.cx.unless_late(by_library)?.flatten());

        let Some((owner, own)) = profile.owner.as_ref().zip(self.identity.declarations.first()) else {
            return Ok(exposure);
        };
        if foreign.is_some()
            || exposure.contains(&Exposure::Library)
            || self.symbol.is_private
            || !self.is_own(&own.file)
        {
            return Ok(exposure);
        }
        let is_use = |(spot, verdict): (&Spot, &Verdict)| {
            let may_use = match verdict {
                Verdict::Use => !self.identity.declarations.contains(spot),
                Verdict::Open(doubt) => *doubt != Doubt::SameShape,
                Verdict::Not(_) | Verdict::Prose => false,
            };
            may_use && self.site(spot).is_none_or(|site| site.role != Role::Declaration)
        };
        let is_unused = !entries.iter().any(is_use);
        if is_unused && owner.dispatches && !profile.is_private {
            exposure.insert(Exposure::Convention(
                "nothing names it, and its class computes its members' names".into(),
            ));
        }
        let is_within_reach = match owner.kind {
            OwnerKind::Literal => is_unused,
            OwnerKind::Constructor => owner.is_open && (is_unused || profile.is_hook),
            _ if profile.is_hook || (is_unused && !profile.is_private) => {
                self.may_be_reached_by_base(owner.bases.iter().map(|base| own.moved_to(*base)).collect())
                    .await?
            }
            _ => false,
        };
        exposure.extend(is_within_reach.then(|| match is_unused {
            true => Exposure::OnlyOthers,
            false => Exposure::Convention("its class has a base that may look for such a name".into()),
        }));
        Ok(exposure)
    }

    /// Whether any of some bases is, or descends from, a class whose uses of the member the ledger cannot see.
    pub(super) async fn may_be_reached_by_base(&self, mut bases: Vec<Spot>) -> Result<bool> {
        let mut seen = BTreeSet::new();
        while !bases.is_empty() {
            let Some(definitions) = self.cx.unless_late(self.server.definitions(&bases).await)? else {
                return Ok(true);
            };
            let classes = definitions.into_iter().map(|spans| Some(spans.into_iter().next()?.start));
            let Some(mut classes) = classes.collect::<Option<Vec<_>>>() else { return Ok(true) };
            classes.retain(|class| seen.insert(class.clone()));
            if seen.len() > MAX_ANCESTORS {
                return Ok(true);
            }
            for class in classes.iter().filter(|class| !self.is_own(&class.file)) {
                if !self.is_unknown_to(&class.file).await? {
                    return Ok(true);
                }
            }
            bases.clear();
            for (class, profile) in classes.iter().zip(self.cx.profiles(&classes, false).await?) {
                if profile.sort != Sort::Class {
                    return Ok(true);
                }
                bases.extend(profile.bases.into_iter().map(|base| class.moved_to(base)));
            }
        }
        Ok(false)
    }

    /// Any part of a dependency may look for a public member, but a protected one is its bases' business alone.
    async fn is_unknown_to(&self, base_file: &Path) -> Result<bool> {
        let (profile, name) = (&self.identity.profile, &self.identity.name);
        if !profile.is_protected || profile.is_hook || self.is_stub(base_file) {
            return Ok(false);
        }
        let spelled = self.cx.inspect(&FindWordIn { file: base_file.into(), word: name.clone() }).await?;
        let derived = self.find_mentions(name, Some(base_file), None).await?;
        Ok(spelled.is_empty() && derived.is_some_and(|it| it.sources == 1 && it.files.is_empty()))
    }
}

//! Which declarations are the symbol that was asked about.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use messages::inspect::FileMatches;
use messages::ledger::{OwnerKind, Profile, Receiver, Sort, Visibility};
use protocol::Result;

use super::sides::Side;
use crate::scope::spots_of;
use crate::server::Server;
use crate::spot::Span;
use crate::{Spot, Target};

pub struct Identity {
    /// The declared name, which is not the one asked about if that was an alias.
    pub name: String,
    pub declarations: BTreeSet<Spot>,
    /// False for a module, or a default export without a name.
    pub is_named: bool,
    pub profile: Profile,
}

impl Identity {
    /// A definition also holds what a call would run, such as a constructor. The name tells those apart.
    /// `at_target` describes the target itself, and `matches` are those of its name.
    pub(super) async fn find(
        server: &Server<'_>,
        target: &Target,
        at_target: Profile,
        definition: &[Span],
        matches: &[FileMatches],
        side: Side,
    ) -> Result<Self> {
        let (cx, asked) = (server.cx, target.name.as_deref().unwrap_or_default());
        let by_syntax = |spot: Spot, profile| Self {
            name: asked.into(),
            declarations: [spot].into(),
            is_named: true,
            profile,
        };
        // The syntax knows declarations that a server does not: a constructor function's, and those it deems unreachable.
        if definition.is_empty()
            && at_target.sort != Sort::Unknown
            && !cx.traits(&server.language).roles_are_coarse
        {
            return Ok(by_syntax(target.spot.clone(), at_target));
        }
        if definition.is_empty()
            && let Some((spot, profile)) = on_prototype(server, target, matches).await?
        {
            return Ok(by_syntax(spot, profile));
        }
        let is_match = |spot: &Spot| {
            *spot == target.spot
                || matches
                    .iter()
                    .any(|file| *file.file == *spot.file && file.positions.contains(&spot.position))
        };
        let spots: Vec<_> = definition.iter().map(|span| span.start.clone()).collect();
        let words = if spots.iter().all(is_match) {
            vec![Some(asked.to_owned()); spots.len()]
        } else {
            cx.words_at(&spots).await?
        };
        let mut named: Vec<(&Span, String)> = definition
            .iter()
            .zip(words)
            .filter_map(|(span, word)| Some((span, word.filter(|word| span.fits(word) || word == asked)?)))
            .filter(|(_, word)| server.adapter().is_name(word))
            .collect();
        let name = match named.first() {
            Some((_, first)) if !named.iter().any(|(_, word)| word == asked) => first.clone(),
            _ => asked.to_owned(),
        };
        named.retain(|(_, word)| *word == name);
        let is_named = !named.is_empty();
        let declarations: BTreeSet<_> = if is_named {
            named.iter().map(|(span, _)| span.start.clone()).collect()
        } else {
            spots.into_iter().collect()
        };
        let others =
            Vec::from_iter(declarations.iter().filter(|spot| is_named && **spot != target.spot).cloned());
        let mut profiles = cx.unless_late(cx.profiles(&others, true).await)?.unwrap_or_default();
        // What is unpacked from a module is that module's export, as an import's name is.
        let is_export = !is_named || profiles.iter().any(|profile| profile.sort.is_top_level());
        if at_target.unpacks.is_some() && side == Side::Variable && !is_export {
            return Ok(by_syntax(target.spot.clone(), at_target));
        }
        if declarations.contains(&target.spot) {
            profiles
                .insert(others.partition_point(|spot| *spot < target.spot).min(profiles.len()), at_target);
        }
        let is_in_one_file =
            declarations.first().map(|own| &own.file) == declarations.last().map(|own| &own.file);
        Ok(Self { name, profile: joined(profiles, is_in_one_file), declarations, is_named })
    }

    /// A definition stops at the key in `module.exports = { a }`. This is that of the variable, which is the symbol.
    pub(super) async fn behind_export(&self, server: &Server<'_>) -> Result<Option<Vec<Span>>> {
        let may_be_key = self.is_named && matches!(self.profile.sort, Sort::Key | Sort::Unknown);
        let mut keys = Vec::from_iter(self.declarations.iter().filter(|_| may_be_key).cloned());
        let mut syntax = server.cx.classify(&keys).await?.into_iter();
        keys.retain(|key| {
            syntax.next().and_then(|it| it.alias).is_some_and(|it| it.exported && it.position == key.position)
        });
        let definition = server.adapter().sure_definitions(server, &keys, Sort::Variable).await?.pop();
        Ok(definition.filter(|spans| spans.first().is_some_and(|span| !keys.contains(&span.start))))
    }

    pub fn is_declared_in(&self, file: &Path) -> bool {
        self.declarations.iter().any(|spot| spot.file.as_os_str() == file.as_os_str())
    }

    pub fn is_in_sight(&self, spot: &Spot) -> bool {
        match &self.profile.visibility {
            Visibility::Within(range) => self.is_declared_in(&spot.file) && range.contains(&spot.position),
            Visibility::File => self.is_declared_in(&spot.file),
            Visibility::Everywhere => true,
        }
    }

    /// Such a symbol is imported under any name that the importer likes.
    pub fn nameless_module(&self) -> Option<PathBuf> {
        self.declarations.first().filter(|_| !self.is_named).map(|spot| spot.file.to_path_buf())
    }
}

/// One profile for all of a symbol's declarations. Where they disagree, nothing is assumed.
fn joined(mut profiles: Vec<Profile>, is_in_one_file: bool) -> Profile {
    // A parameter that is assigned again is still a parameter.
    profiles.sort_by_key(|profile| profile.sort != Sort::Parameter);
    let group = |sort: Sort| (sort.is_member(), sort.is_top_level(), sort == Sort::Unknown);
    let join = |mut all: Profile, next: Profile| {
        if group(all.sort) != group(next.sort) {
            return Profile::default();
        }
        if all.visibility != next.visibility || !is_in_one_file {
            all.visibility = Visibility::Everywhere;
        }
        all.is_registered |= next.is_registered;
        all.convention = all.convention.or(next.convention);
        all
    };
    profiles.into_iter().reduce(join).unwrap_or_default()
}

/// The declaration of a member whose receiver is plainly an instance of a constructor function.
async fn on_prototype(
    server: &Server<'_>,
    target: &Target,
    matches: &[FileMatches],
) -> Result<Option<(Spot, Profile)>> {
    let cx = server.cx;
    let site = cx.sites(std::slice::from_ref(&target.spot)).await?.pop();
    let Some(Receiver::Own(class) | Receiver::Made(class)) = site.and_then(|site| site.receiver) else {
        return Ok(None);
    };
    let classes = cx.unless_late(server.definition(&target.spot.moved_to(class)).await)?.unwrap_or_default();
    let classes: Vec<_> = classes.into_iter().map(|span| span.start).collect();
    let names = cx.words_at(&classes).await?;
    let beside = matches.iter().filter(|file| classes.iter().any(|class| *class.file == *file.file));
    let spots: Vec<_> = beside.flat_map(spots_of).collect();
    let profiles = cx.profiles(&spots, true).await?;
    Ok(spots.into_iter().zip(profiles).find(|(_, profile)| {
        profile
            .owner
            .as_ref()
            .is_some_and(|owner| owner.kind == OwnerKind::Constructor && names.contains(&owner.name))
    }))
}

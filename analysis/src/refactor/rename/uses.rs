//! The matches that a rename must change, from the audits of a symbol and of its overrides.

use std::collections::BTreeSet;

use protocol::inspect::{FindWordIn, Role};
use protocol::{Code, Result};

use crate::audit::for_rename;
use crate::server::Server;
use crate::{Context, Spot, Target};

pub struct Uses {
    pub name: String,
    /// Where to ask the server first.
    pub origin: Spot,
    pub asked: Spot,
    /// It was asked where a property is taken, as in `const { a } = o`.
    pub is_destructured: bool,
    /// Those that export it under its own name, as in `module.exports = { a }`.
    pub exports: BTreeSet<Spot>,
    /// The uses that spell the name.
    pub wanted: BTreeSet<Spot>,
    /// The uses under any name.
    pub verified: BTreeSet<Spot>,
    pub unresolved: BTreeSet<Spot>,
    pub mentions: BTreeSet<Spot>,
    pub is_member: bool,
    pub is_top_level: bool,
    /// Members of related classes that already have the new name.
    pub inherited_rivals: BTreeSet<Spot>,
}

impl Uses {
    pub async fn find(server: &Server<'_>, target: &Target, new_name: &str) -> Result<Self> {
        let cx = server.cx;
        let mut audit = for_rename(cx, target, new_name).await?;
        let name = target.name.clone().unwrap_or_default();
        let refused = |cause: String| Err(Code::RefactoringRefused.because(format!("`{name}` {cause}")));
        let is_own = |spot: &Spot| cx.is_own(&target.language, &spot.file);
        let is_alias = audit.name != name;
        let mut audited = audit.declarations.clone();
        // A call of one override may run another, so they share their name.
        while let Some(member) = audit.kin.family.pop_first().filter(|_| !is_alias) {
            if !is_own(&member) {
                return refused(format!("overrides {}, which belongs to a dependency", cx.describe(&member)));
            }
            if audited.insert(member.clone()) {
                let other = for_rename(cx, &Target { spot: member, ..target.clone() }, new_name).await?;
                audited.extend(other.declarations);
                audit.verified.extend(other.verified);
                audit.unresolved.extend(other.unresolved);
                audit.kin.family.extend(other.kin.family);
                audit.kin.rivals.extend(other.kin.rivals);
            }
        }
        let mut wanted = spelling(cx, &audit.verified, &name).await?;
        let declared = audit.declarations.iter().find(|spot| wanted.contains(spot)).cloned();
        let binding =
            if is_alias { narrow_to_alias(cx, target, &audit.verified, &mut wanted).await? } else { None };
        let spots = Vec::from_iter(wanted.iter().cloned());
        let classified: Vec<_> = spots.iter().zip(cx.classify(&spots).await?).collect();
        // An import may give any name to a default export, but a module's name is its path.
        let is_path = classified.iter().any(|(_, syntax)| syntax.role == Role::NotASymbol);
        if declared.is_none() && binding.is_none() && is_path {
            return refused("is a module. Move its file instead".into());
        }
        let mut unresolved = spelling(cx, &(&audit.unresolved - &audit.verified), &name).await?;
        // Only the server knows how to respell these, so each is in doubt until it has.
        let in_markup = in_markup(cx, &(&audit.verified | &audit.unresolved), &name).await?;
        unresolved.extend(&in_markup - &wanted);
        let exports = classified.iter().filter(|(spot, syntax)| {
            syntax.alias.as_ref().is_some_and(|alias| alias.position == spot.position)
        });
        if wanted.is_empty() {
            return refused("has no declaration that the language server can find".into());
        }
        Ok(Self {
            origin: declared.or(binding).unwrap_or(target.spot.clone()),
            unresolved,
            exports: exports.map(|(spot, _)| (*spot).clone()).collect(),
            asked: target.spot.clone(),
            is_destructured: !audit.kin.is_top_level
                && classified
                    .iter()
                    .any(|(spot, syntax)| **spot == target.spot && syntax.role == Role::Import),
            mentions: spelling(cx, &audit.mentions, &name).await?,
            wanted,
            verified: audit.verified,
            is_member: audit.kin.is_member,
            is_top_level: audit.kin.is_top_level,
            inherited_rivals: audit.kin.rivals,
            name,
        })
    }

    pub fn check_own(&self, server: &Server<'_>, spot: &Spot) -> Result<()> {
        if server.cx.is_own(&server.language, &spot.file) {
            return Ok(());
        }
        Err(Code::RefactoringRefused.because(format!(
            "`{}` is also in {}, which belongs to a dependency",
            self.name,
            server.cx.label(&spot.file)
        )))
    }
}

async fn spelling(cx: &Context, spots: &BTreeSet<Spot>, name: &str) -> Result<BTreeSet<Spot>> {
    let spots: Vec<_> = spots.iter().cloned().collect();
    let words = cx.words_at(&spots).await?;
    Ok(spots
        .into_iter()
        .zip(words)
        .filter(|(_, word)| word.as_deref() == Some(name))
        .map(|pair| pair.0)
        .collect())
}

/// The spots where markup has the name, in any spelling: `unit-price` too for `unitPrice`.
async fn in_markup(cx: &Context, spots: &BTreeSet<Spot>, name: &str) -> Result<BTreeSet<Spot>> {
    let files: BTreeSet<_> = spots.iter().map(|spot| &spot.file).collect();
    let mut found = BTreeSet::new();
    for file in files.into_iter().filter(|file| cx.stand_in_for(file).is_some() && cx.root_of(file).is_some())
    {
        let positions = cx.inspect(&FindWordIn { file: file.to_path_buf(), word: name.into() }).await?;
        found.extend(positions.into_iter().map(|position| Spot::new(file.clone(), position)));
    }
    Ok(&found & spots)
}

/// An alias that no other file takes by that name is its file's own. Returns where it is given.
async fn narrow_to_alias(
    cx: &Context,
    target: &Target,
    verified: &BTreeSet<Spot>,
    wanted: &mut BTreeSet<Spot>,
) -> Result<Option<Spot>> {
    let spots: Vec<_> = verified.iter().cloned().collect();
    let syntax = cx.classify(&spots).await?;
    let aliases = spots
        .iter()
        .zip(&syntax)
        .filter_map(|(spot, syntax)| Some(spot.moved_to(syntax.alias.as_ref()?.position)));
    let bindings: BTreeSet<_> = aliases.filter(|binding| wanted.contains(binding)).collect();
    let is_shared = !bindings.is_empty()
        && spots.iter().zip(&syntax).any(|(spot, syntax)| {
            wanted.contains(spot)
                && !bindings.contains(spot)
                && matches!(syntax.role, Role::Import | Role::Member)
        });
    wanted.retain(|spot| is_shared || spot.file == target.spot.file);
    Ok(bindings.into_iter().find(|binding| wanted.contains(binding)))
}

//! The matches that a rename must change, and those that it must leave, by the symbol's ledger.

use std::collections::{BTreeMap, BTreeSet};

use messages::inspect::{FindWordIn, Role};
use messages::ledger::{Sort, Usage};
use protocol::{Code, Result};

use crate::adapters::Member;
use crate::ledger::{Doubt, Exposure, Ledger};
use crate::server::Server;
use crate::{Context, Spot, Target};

pub struct Uses {
    pub name: String,
    /// Where to ask the server first.
    pub origin: Spot,
    pub asked: Spot,
    /// It is a member, and was asked about where a variable takes it, as in `const { a } = require(…)`.
    pub is_asked_at_binding: bool,
    /// It is the variable of `const { a } = b`, so its declaration keeps the member's name.
    pub unpacks: bool,
    /// Those that export it under its own name, as in `module.exports = { a }`.
    pub exports: BTreeSet<Spot>,
    /// Those that take it from its module by that name, as in `const { a } = require(…)`.
    pub imports: BTreeSet<Spot>,
    /// The uses that spell the name.
    pub wanted: BTreeSet<Spot>,
    /// The uses under any name.
    pub verified: BTreeSet<Spot>,
    pub left: BTreeMap<Spot, Doubt>,
    pub mentions: BTreeSet<Spot>,
    /// Other symbols' matches that the server may take for this one's.
    pub mistakable: BTreeSet<Spot>,
    pub is_top_level: bool,
    pub is_member: bool,
    pub is_method: bool,
    pub is_known_to_server: bool,
    /// Members of related classes that already have the new name.
    pub inherited_rivals: BTreeSet<Spot>,
}

enum Treatment {
    /// The match must keep sharing the symbol's name, so it is renamed too.
    Carry,
    /// It stays right under any name.
    Harmless,
    Leave,
}

fn treatment(doubt: Doubt) -> Treatment {
    match doubt {
        Doubt::Override | Doubt::SharedUse | Doubt::TwinModule | Doubt::Specialization | Doubt::Inferred => {
            Treatment::Carry
        }
        Doubt::ModuleEscapes => Treatment::Harmless,
        Doubt::Unresolved
        | Doubt::SameShape
        | Doubt::Rebound
        | Doubt::Copied
        | Doubt::Built
        | Doubt::Mocked
        | Doubt::Keyword
        | Doubt::InString
        | Doubt::InTemplate
        | Doubt::InSetting
        | Doubt::InScript
        | Doubt::InExample
        | Doubt::Respelled
        | Doubt::Computed
        | Doubt::AsData
        | Doubt::HandedOn
        | Doubt::SharedCall
        | Doubt::OutOfTime => Treatment::Leave,
    }
}

/// Refuses, or notes a gap, where something beyond the matches depends on the declared name.
fn weigh_exposure(cx: &Context, ledger: &Ledger) -> Result<()> {
    for exposure in ledger.exposure() {
        match exposure {
            Exposure::Dependency(member) if ledger.sort().is_member() => {
                return Err(Code::RefactoringRefused.because(format!(
                    "`{}` overrides {}, which belongs to a dependency",
                    ledger.name(),
                    cx.describe(member)
                )));
            }
            Exposure::Library => {
                return Err(Code::RefactoringRefused
                    .because(format!("`{}` overrides a method that belongs to a library", ledger.name())));
            }
            Exposure::Dependency(_)
            | Exposure::OnlyOthers
            | Exposure::Convention(_)
            | Exposure::Implicit
            | Exposure::Generated => ledger.note_exposure(cx, exposure),
            // Code outside the workspace is beyond any rename, and the rest do not go by the name.
            Exposure::Exported
            | Exposure::Published
            | Exposure::EntryPoint
            | Exposure::Inherited
            | Exposure::Effects
            | Exposure::Reflected => {}
        }
    }
    Ok(())
}

impl Uses {
    pub async fn find(server: &Server<'_>, ledger: &Ledger, target: &Target, new_name: &str) -> Result<Self> {
        let cx = server.cx;
        let name = target.name.clone().unwrap_or_default();
        let refused = |cause: &str| Err(Code::RefactoringRefused.because(format!("`{name}` {cause}")));
        let is_alias = ledger.name() != name;
        let (mut verified, mut left) = (ledger.uses(), BTreeMap::new());
        for (spot, doubt) in ledger.open() {
            match treatment(doubt) {
                Treatment::Carry if !is_alias => drop(verified.insert(spot)),
                Treatment::Carry | Treatment::Leave => drop(left.insert(spot, doubt)),
                Treatment::Harmless => {}
            }
        }
        if ledger.sort().is_member() && server.adapter().hides_union_methods() {
            carry_shared_methods(server, ledger.rival_methods(), &mut verified).await?;
            left.retain(|spot, _| !verified.contains(spot));
        }
        // What takes the symbol under another name is not touched.
        let mut mentions = ledger.prose();
        if is_alias {
            let spelled = spelling(cx, left.keys().chain(&mentions), &name).await?;
            left.retain(|spot, _| spelled.contains(spot));
            mentions.retain(|spot| spelled.contains(spot));
        } else {
            weigh_exposure(cx, ledger)?;
            left.retain(|spot, doubt| {
                matches!(doubt, Doubt::AsData | Doubt::HandedOn) || !ledger.is_under_another_name(spot)
            });
            mentions.retain(|spot| !ledger.is_under_another_name(spot));
        }
        let mut wanted = spelling(cx, verified.iter(), &name).await?;
        let declared = ledger.declarations().iter().find(|spot| wanted.contains(spot)).cloned();
        let binding =
            if is_alias { narrow_to_alias(cx, target, &verified, &mut wanted).await? } else { None };
        let spots = Vec::from_iter(wanted.iter().cloned());
        let mut classified: Vec<_> = spots.iter().zip(cx.classify(&spots).await?).collect();
        // An import may give any name to a default export, but a module's name is its path.
        for (path, _) in classified.extract_if(.., |(_, syntax)| syntax.role == Role::NotASymbol) {
            if declared.is_none() && binding.is_none() {
                return refused("is a module. Move its file instead");
            }
            wanted.remove(path);
        }
        let binds = classified.iter().any(|(_, it)| matches!(it.role, Role::Import | Role::Declaration));
        if declared.is_none() && !binds && ledger.is_of_module() {
            return refused("is a module. Move its file instead");
        }
        // Only the server knows how to respell these, so each is in doubt until it has.
        let in_markup = in_markup(cx, &verified, &name).await?;
        left.extend(in_markup.difference(&wanted).map(|spot| (spot.clone(), Doubt::Unresolved)));
        let exports = classified.iter().filter(|(spot, syntax)| {
            syntax.alias.as_ref().is_some_and(|alias| alias.position == spot.position)
        });
        if wanted.is_empty() {
            return refused("has no declaration that the language server can find");
        }
        let imports = classified.iter().filter(|(_, syntax)| syntax.role == Role::Import);
        let (imports, is_top_level) =
            (BTreeSet::from_iter(imports.map(|(spot, _)| (*spot).clone())), ledger.sort().is_top_level());
        if ledger.sort().is_member() && server.adapter().parts_overloads() {
            spare_shared_imports(server, ledger, &imports, &mut wanted, &mut left).await?;
        }
        let mut inherited_rivals = BTreeSet::new();
        if ledger.sort().is_member() {
            let scope = cx.scope_around(&server.language, &target.spot.file).await?;
            let (declarations, profile) = (ledger.declarations(), ledger.profile());
            let member = Member { scope: &scope, name: ledger.name(), declarations, profile };
            inherited_rivals = server.adapter().relatives(server, member, new_name).await?;
        }
        let unpacks = ledger.profile().unpacks.is_some();
        let imports = if unpacks { &imports - ledger.declarations() } else { imports };
        Ok(Self {
            unpacks,
            origin: declared.or(binding).unwrap_or(target.spot.clone()),
            exports: exports.map(|(spot, _)| (*spot).clone()).collect(),
            asked: target.spot.clone(),
            is_asked_at_binding: !is_top_level && imports.contains(&target.spot),
            imports: if is_top_level && !is_alias { imports } else { BTreeSet::new() },
            left,
            mentions,
            wanted,
            verified,
            mistakable: match is_top_level && server.adapter().joins_scripts() {
                true => ledger.of_others(),
                false => BTreeSet::new(),
            },
            is_top_level,
            is_member: ledger.sort().is_member(),
            is_method: ledger.sort() == Sort::Method,
            is_known_to_server: ledger.is_known_to_server(),
            inherited_rivals,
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

/// An import may bring several overloads. It is still needed under the old name if its file uses another.
async fn spare_shared_imports(
    server: &Server<'_>,
    ledger: &Ledger,
    imports: &BTreeSet<Spot>,
    wanted: &mut BTreeSet<Spot>,
    left: &mut BTreeMap<Spot, Doubt>,
) -> Result<()> {
    let mut others =
        Vec::from_iter(ledger.not_it().filter(|spot| imports.iter().any(|it| it.file == spot.file)));
    let mut sites = server.cx.sites(&others).await?.into_iter();
    others.retain(|_| sites.next().is_some_and(|it| it.role == Role::Name && it.usage != Some(Usage::Local)));
    let contested = imports.iter().filter(|import| others.iter().any(|other| other.file == import.file));
    let contested = Vec::from_iter(contested.cloned());
    for (import, definition) in contested.iter().zip(server.definitions(&contested).await?) {
        if definition.len() != 1 {
            wanted.remove(import);
            let is_needed = wanted.iter().any(|spot| spot.file == import.file);
            left.extend(is_needed.then(|| (import.clone(), Doubt::SharedUse)));
        }
    }
    Ok(())
}

/// One call may run the method of any type in a union, so those methods must keep sharing their name.
async fn carry_shared_methods(server: &Server<'_>, rivals: &[Spot], uses: &mut BTreeSet<Spot>) -> Result<()> {
    let mut others = Vec::new();
    for rival in rivals {
        let found = server.references(rival, Vec::new()).await?;
        others.push(BTreeSet::from_iter(found.into_iter().map(|span| span.start)));
    }
    while let Some(index) = others.iter().position(|other| !other.is_disjoint(uses)) {
        uses.extend(others.swap_remove(index));
    }
    Ok(())
}

async fn spelling(cx: &Context, spots: impl Iterator<Item = &Spot>, name: &str) -> Result<BTreeSet<Spot>> {
    let spots: Vec<_> = spots.cloned().collect();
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

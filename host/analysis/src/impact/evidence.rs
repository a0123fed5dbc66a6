//! What impact takes from a symbol's ledger.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use messages::inspect::Role;
use protocol::Result;

use super::files_of;
use crate::ledger::{Doubt, Exposure, ledger};
use crate::{Context, Spot, Symbol, Target};

pub struct Uses {
    verified: Vec<Use>,
    pub open: BTreeMap<Spot, Doubt>,
    audience: Audience,
}

pub struct Use {
    spot: Spot,
    pub role: Role,
    /// It imports or exports the symbol. The ledger follows such a name by itself.
    pub only_passes_on: bool,
}

impl Uses {
    pub fn spots(&self, wanted: impl Fn(&Use) -> bool) -> Vec<Spot> {
        self.verified.iter().filter(|found| wanted(found)).map(|found| found.spot.clone()).collect()
    }

    /// The files that use the symbol, or that must change along with it.
    pub fn files(&self) -> BTreeSet<PathBuf> {
        let tied = self.open.iter().filter(|(_, doubt)| is_a_tie(**doubt)).map(|(spot, _)| spot);
        files_of(self.verified.iter().map(|found| &found.spot).chain(tied)).collect()
    }
}

/// Every doubt is a gap. These also show that their file depends on the symbol.
fn is_a_tie(doubt: Doubt) -> bool {
    match doubt {
        Doubt::Override
        | Doubt::SharedUse
        | Doubt::TwinModule
        | Doubt::Specialization
        | Doubt::Inferred
        | Doubt::Rebound
        | Doubt::Copied
        | Doubt::ModuleEscapes
        | Doubt::Mocked => true,
        Doubt::Unresolved
        | Doubt::SameShape
        | Doubt::Built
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
        | Doubt::OutOfTime => false,
    }
}

/// Who can call a symbol, from the narrowest circle to the widest.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Audience {
    #[default]
    Internal,
    /// Other modules can take it. Its users tell whether that is all.
    Exported,
    /// Code outside the workspace may call it.
    Public,
    /// A framework or a runner calls it.
    EntryPoint,
}

pub async fn uses(cx: &Context, target: &Target) -> Result<Uses> {
    let ledger = ledger(cx, target).await?;
    let open = ledger.open().collect();
    ledger.note_doubts(cx, target, &open).await?;
    let audiences = ledger.exposure().iter().map(|exposure| match exposure {
        Exposure::Exported => Audience::Exported,
        Exposure::Inherited if ledger.name().starts_with('_') => Audience::Internal,
        Exposure::Published | Exposure::Inherited => Audience::Public,
        Exposure::EntryPoint | Exposure::Convention(_) => Audience::EntryPoint,
        // Its callers cannot be listed. The verdict weighs the gap, so the audience adds nothing.
        Exposure::Dependency(_) | Exposure::Library | Exposure::OnlyOthers | Exposure::Implicit => {
            ledger.note_exposure(cx, exposure);
            Audience::Internal
        }
        // The verdict weighs generated files by itself.
        Exposure::Effects | Exposure::Reflected | Exposure::Generated => Audience::Internal,
    });
    let audience = audiences.max().unwrap_or_default();
    let spots = Vec::from_iter(ledger.uses().difference(ledger.declarations()).cloned());
    let syntax = cx.classify(&spots).await?;
    let verified = spots.into_iter().zip(syntax).map(|(spot, syntax)| Use {
        only_passes_on: syntax.role == Role::Import
            || syntax.alias.is_some()
            || syntax.default_export
            || ledger.listed().contains(&spot),
        role: syntax.role,
        spot,
    });
    Ok(Uses { verified: verified.collect(), open, audience })
}

/// A symbol that has had its ledger.
pub struct Followed {
    pub symbol: Symbol,
    /// Otherwise it leads to what changes.
    pub is_changed: bool,
    /// The files whose code uses it.
    users: BTreeSet<PathBuf>,
    audience: Audience,
}

impl Followed {
    pub fn new(symbol: Symbol, uses: &Uses, is_changed: bool) -> Self {
        let code = uses.spots(|found| !found.only_passes_on);
        let is_passed_on =
            uses.verified.iter().any(|found| found.only_passes_on && found.spot.file == symbol.spot.file);
        let audience = uses.audience.max(if is_passed_on { Audience::Exported } else { Audience::Internal });
        Self { users: files_of(code.iter()).collect(), audience, symbol, is_changed }
    }
}

/// Settles what an export amounts to. `from_index` says that a package's index declares or imports what changes.
pub async fn audiences(cx: &Context, followed: &[Followed], from_index: bool) -> Result<Vec<Audience>> {
    let mut files = Vec::new();
    for one in followed {
        files.extend(one.users.iter().map(PathBuf::as_path).chain([&*one.symbol.spot.file]));
    }
    let purposes = cx.purposes(files.into_iter()).await?;
    let audience = |one: &Followed| match one.audience {
        _ if purposes[&*one.symbol.spot.file].test => Audience::Internal,
        // Only its own tool runs a migration, wherever it is installed.
        Audience::Public | Audience::Exported if purposes[&*one.symbol.spot.file].migration => {
            Audience::Internal
        }
        Audience::Exported if from_index => Audience::Public,
        // Whatever calls such an export finds it by convention, as with a route's handler.
        Audience::Exported if one.users.iter().all(|file| purposes[file].test) => Audience::EntryPoint,
        Audience::Exported => Audience::Internal,
        settled => settled,
    };
    Ok(followed.iter().map(audience).collect())
}

//! What impact takes from the audit, and who can reach a symbol from outside the workspace's code.

use std::collections::BTreeSet;
use std::path::PathBuf;

use protocol::Result;
use protocol::inspect::Role;
use protocol::usage::{FindReach, Reach};

use super::files_of;
use crate::spot::by_file;
use crate::{Context, Spot, Symbol, Target, audit};

pub struct Uses {
    verified: Vec<Use>,
    pub unresolved: BTreeSet<Spot>,
}

pub struct Use {
    spot: Spot,
    pub role: Role,
    /// It imports or exports the symbol. The audit follows such a name by itself.
    pub only_passes_on: bool,
}

impl Uses {
    pub fn spots(&self, wanted: impl Fn(&Use) -> bool) -> Vec<Spot> {
        self.verified.iter().filter(|found| wanted(found)).map(|found| found.spot.clone()).collect()
    }
}

pub async fn uses(cx: &Context, target: &Target) -> Result<Uses> {
    let audit = audit(cx, target).await?;
    let spots = Vec::from_iter(audit.verified.difference(&audit.declarations).cloned());
    let syntax = cx.classify(&spots).await?;
    let verified = spots.into_iter().zip(syntax).map(|(spot, syntax)| Use {
        only_passes_on: syntax.role == Role::Import
            || syntax.alias.is_some()
            || syntax.default_export
            || audit.listed.contains(&spot),
        role: syntax.role,
        spot,
    });
    Ok(Uses { verified: verified.collect(), unresolved: audit.unresolved })
}

/// A symbol whose uses were audited.
pub struct Followed {
    pub symbol: Symbol,
    /// Otherwise it leads to what changes.
    pub is_changed: bool,
    /// The files whose code uses it.
    users: BTreeSet<PathBuf>,
    is_passed_on: bool,
}

impl Followed {
    pub fn new(symbol: Symbol, uses: &Uses, is_changed: bool) -> Self {
        let code = uses.spots(|found| !found.only_passes_on);
        let is_passed_on =
            uses.verified.iter().any(|found| found.only_passes_on && found.spot.file == symbol.spot.file);
        Self { users: files_of(code.iter()).collect(), is_passed_on, symbol, is_changed }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exposure {
    Internal,
    /// Code outside the workspace may call it.
    Public,
    /// A framework or a runner calls it.
    EntryPoint,
}

/// `from_index` says that a package's index declares or imports what changes.
pub async fn exposures(cx: &Context, followed: &[Followed], from_index: bool) -> Result<Vec<Exposure>> {
    let spots = Vec::from_iter(followed.iter().map(|one| one.symbol.spot.clone()));
    let files = followed
        .iter()
        .flat_map(|one| one.users.iter().map(PathBuf::as_path).chain([&*one.symbol.spot.file]));
    let purposes = cx.purposes(files).await?;
    let reaches = cx.inspect(&FindReach { files: by_file(&spots) }).await?.into_iter().flatten();
    let exposure = |(one, reach): (&Followed, Option<Reach>)| {
        let Symbol { name, kind, containers, spot, .. } = &one.symbol;
        // A function that is assigned to `exports` has no reach of its own.
        let is_exported = reach == Some(Reach::Exported)
            || one.is_passed_on
            || (reach.is_none() && kind == "function" && containers.is_empty());
        match reach {
            _ if purposes[&*spot.file].test => Exposure::Internal,
            Some(Reach::EntryPoint) => Exposure::EntryPoint,
            Some(Reach::Published) => Exposure::Public,
            Some(Reach::Override) if !name.starts_with('_') => Exposure::Public,
            Some(Reach::Exported) if from_index => Exposure::Public,
            // Whatever calls such an export finds it by convention, as with a route's handler.
            _ if is_exported && one.users.iter().all(|file| purposes[file].test) => Exposure::EntryPoint,
            _ => Exposure::Internal,
        }
    };
    Ok(followed.iter().zip(reaches).map(exposure).collect())
}

//! All that is known of a symbol's uses. References, rename, impact and dead code are views of it.

mod aliases;
mod callers;
mod dumps;
mod exposure;
mod facts;
mod handovers;
mod identity;
mod inquiry;
mod judge;
mod last_doubts;
mod leads;
mod namesakes;
mod shape;
mod shared_calls;
mod sides;
mod syntactic;
mod ties;
mod usage;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use messages::ledger::{Profile, Sort};
use protocol::Result;
use sides::Side;
pub(crate) use ties::variant_between;
pub use verdict::{Doubt, Exposure, Proof, Verdict};

use crate::{Context, Covered, Spot, Status, Target, count, first_of};

const MAX_PLACES_IN_GAP: usize = 3;

/// Only an inquiry makes one.
pub struct Ledger {
    name: String,
    profile: Profile,
    declarations: BTreeSet<Spot>,
    entries: BTreeMap<Spot, Verdict>,
    /// The matches of an alias, and those that spell no name.
    under_other_names: BTreeSet<Spot>,
    /// The uses that only list the name as an export.
    listed: BTreeSet<Spot>,
    /// The methods that other types declare under the same name.
    rival_methods: Vec<Spot>,
    is_known_to_server: bool,
    /// It is the variable of a shorthand that is a member too.
    was_asked_at_shorthand: bool,
    exposure: BTreeSet<Exposure>,
    covered: Option<Covered>,
    separate_projects: usize,
}

/// What kept files from being searched is noted as a gap. The doubts are for the caller to decide.
pub(crate) async fn ledger(cx: &Context, target: &Target) -> Result<Ledger> {
    ledger_knowing(cx, target, References::Unknown).await
}

/// What the server would list for a symbol beside its declarations.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum References {
    Unknown,
    /// Its search of the whole project can be spared.
    None,
}

pub(crate) async fn ledger_knowing(cx: &Context, target: &Target, references: References) -> Result<Ledger> {
    if cx.falls_back(&target.language) {
        return syntactic::ledger(cx, target).await;
    }
    Box::pin(inquiry::run(cx, target, Side::Variable, references)).await
}

/// The uses of all that a place means, for a reader.
pub async fn references(cx: &Context, target: &Target) -> Result<Ledger> {
    as_list(cx, target, ledger(cx, target).await?.with_member_side(cx, target).await?).await
}

/// The uses of one symbol, for work that goes on from them.
pub(crate) async fn uses(cx: &Context, target: &Target) -> Result<Ledger> {
    as_list(cx, target, ledger(cx, target).await?).await
}

/// Every doubt leaves a list of uses incomplete.
async fn as_list(cx: &Context, target: &Target, ledger: Ledger) -> Result<Ledger> {
    ledger.note_doubts(cx, target, &ledger.open().collect()).await?;
    for exposure in &ledger.exposure {
        match exposure {
            Exposure::Dependency(_)
            | Exposure::Library
            | Exposure::OnlyOthers
            | Exposure::Convention(_)
            | Exposure::Implicit => {
                ledger.note_exposure(cx, exposure);
            }
            Exposure::Exported
            | Exposure::Published
            | Exposure::EntryPoint
            | Exposure::Inherited
            | Exposure::Effects
            | Exposure::Reflected
            | Exposure::Generated => {}
        }
    }
    Ok(ledger)
}

impl Ledger {
    /// The declared name, which is not the one asked about if that was an alias.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn sort(&self) -> Sort {
        self.profile.sort
    }

    pub(crate) fn profile(&self) -> &Profile {
        &self.profile
    }

    pub fn declarations(&self) -> &BTreeSet<Spot> {
        &self.declarations
    }

    /// A module is defined at the start of its file, where no match is.
    pub(crate) fn is_of_module(&self) -> bool {
        let is_start = |own: &Spot| own.position == Default::default() && !self.entries.contains_key(own);
        self.declarations.first().is_some_and(is_start)
    }

    pub fn exposure(&self) -> &BTreeSet<Exposure> {
        &self.exposure
    }

    /// Checkouts under the roots, such as worktrees, that answer for themselves.
    pub fn separate_projects(&self) -> usize {
        self.separate_projects
    }

    /// Before any gap is counted.
    pub fn status(&self) -> Status {
        Status::covering(self.covered.clone(), "No file was searched.")
    }

    pub fn uses(&self) -> BTreeSet<Spot> {
        self.with(Verdict::Use)
    }

    pub fn prose(&self) -> BTreeSet<Spot> {
        self.with(Verdict::Prose)
    }

    /// The matches that were shown to mean another declaration.
    pub(crate) fn of_others(&self) -> BTreeSet<Spot> {
        self.with(Verdict::Not(Proof::OtherDeclaration))
    }

    /// The matches that were shown not to be the symbol, in any way.
    pub(crate) fn not_it(&self) -> impl Iterator<Item = Spot> {
        self.entries
            .iter()
            .filter(|(_, verdict)| matches!(verdict, Verdict::Not(_)))
            .map(|(spot, _)| spot.clone())
    }

    pub fn namesakes(&self) -> usize {
        self.entries.values().filter(|verdict| matches!(verdict, Verdict::Not(_))).count()
    }

    pub fn open(&self) -> impl Iterator<Item = (Spot, Doubt)> {
        self.entries.iter().filter_map(|(spot, verdict)| match verdict {
            Verdict::Open(doubt) => Some((spot.clone(), *doubt)),
            _ => None,
        })
    }

    pub fn doubts(&self) -> BTreeSet<Doubt> {
        self.open().map(|(_, doubt)| doubt).collect()
    }

    pub(crate) fn is_under_another_name(&self, spot: &Spot) -> bool {
        self.under_other_names.contains(spot)
    }

    pub(crate) fn listed(&self) -> &BTreeSet<Spot> {
        &self.listed
    }

    pub(crate) fn rival_methods(&self) -> &[Spot] {
        &self.rival_methods
    }

    pub(crate) fn is_known_to_server(&self) -> bool {
        self.is_known_to_server
    }

    /// The source files that use the symbol or may do so.
    pub(crate) fn files(&self, with_namesakes: bool) -> BTreeSet<PathBuf> {
        let in_code = |verdict: &Verdict| match verdict {
            Verdict::Use => true,
            Verdict::Not(Proof::OtherDeclaration) => with_namesakes,
            Verdict::Open(doubt) => doubt.is_in_code(),
            Verdict::Not(_) | Verdict::Prose => false,
        };
        self.entries
            .iter()
            .filter(|(_, verdict)| in_code(verdict))
            .map(|(spot, _)| spot.file.to_path_buf())
            .collect()
    }

    fn with(&self, wanted: Verdict) -> BTreeSet<Spot> {
        self.entries.iter().filter(|(_, verdict)| **verdict == wanted).map(|(spot, _)| spot.clone()).collect()
    }

    /// Makes a gap of each doubt among some of the open matches.
    pub(crate) async fn note_doubts(
        &self,
        cx: &Context,
        target: &Target,
        open: &BTreeMap<Spot, Doubt>,
    ) -> Result<()> {
        let mut by_doubt: BTreeMap<_, Vec<_>> = BTreeMap::new();
        open.iter().for_each(|(spot, doubt)| by_doubt.entry(*doubt).or_default().push(spot));
        for (doubt, spots) in &by_doubt {
            cx.add_gap(format!(
                "{} of `{}` {}: {}.",
                count(spots.len(), "match"),
                self.name,
                doubt.explanation(),
                first_of(MAX_PLACES_IN_GAP, spots.iter().map(|spot| cx.describe(spot)))
            ));
        }
        match by_doubt.get(&Doubt::Unresolved).filter(|_| !cx.is_late()) {
            Some(spots) => {
                let files: BTreeSet<_> = spots.iter().map(|spot| spot.file.to_path_buf()).collect();
                cx.server(&target.language, &target.spot.file)
                    .note_missing_imports(files.into_iter().collect())
                    .await
            }
            None => Ok(()),
        }
    }

    pub(crate) fn note_exposure(&self, cx: &Context, exposure: &Exposure) {
        let reason = match exposure {
            Exposure::Exported => "is exported".into(),
            Exposure::Published => "is part of a package that others can install".into(),
            Exposure::EntryPoint => "may be an entry point".into(),
            Exposure::Inherited => "may be reached through a base of its class".into(),
            Exposure::Dependency(spot) => format!("may be reached as {}, in a dependency", cx.describe(spot)),
            Exposure::Library => "overrides a library's method, and may be called as that".into(),
            Exposure::OnlyOthers => {
                "has no use here, so a dependency may be what looks for it by name".into()
            }
            Exposure::Convention(reason) => format!("may be found by its name: {reason}"),
            Exposure::Implicit => {
                "also runs where it is not named. Look at the references of its class too".into()
            }
            Exposure::Effects => "runs code as it is declared".into(),
            Exposure::Reflected => "is in a file that looks names up at run time".into(),
            Exposure::Generated => "is in a generated file, which will be made anew from its source".into(),
        };
        cx.add_gap(format!("`{}` {reason}.", self.name));
    }
}

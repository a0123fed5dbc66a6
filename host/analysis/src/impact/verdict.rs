//! How safe a change is. Each reason adds points, and none takes any away.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use messages::inspect::Role;
use protocol::Result;

use super::Touched;
use super::evidence::{Audience, Followed, audiences};
use crate::Context;
use crate::gaps::some_of;
use crate::scope::spots_of;
use crate::spot::split_at;

const CAUTION: u32 = 3;
const UNSAFE: u32 = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Safety {
    Safe(Searched),
    Caution,
    Unsafe,
}

/// Proof that every symbol that changes has had its ledger, and that the search left no gap.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Searched(());

impl Searched {
    fn of(cx: &Context, impact: &Touched, followed: &[Followed]) -> Option<Self> {
        let done = followed.iter().filter(|one| one.is_changed).count();
        (done == impact.symbols.len() && cx.gaps().is_empty()).then_some(Self(()))
    }
}

impl Safety {
    fn of(points: u32, searched: Option<Searched>) -> Self {
        match searched {
            _ if points >= UNSAFE => Self::Unsafe,
            Some(searched) if points < CAUTION => Self::Safe(searched),
            _ => Self::Caution,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Safe(_) => "safe",
            Self::Caution => "caution",
            Self::Unsafe => "unsafe",
        }
    }
}

pub async fn judge(
    cx: &Context,
    impact: &Touched,
    followed: &[Followed],
    changed: &BTreeSet<PathBuf>,
    depth: u32,
) -> Result<(Safety, Vec<String>)> {
    let purposes = cx.purposes(changed.iter().chain(&impact.dependants).map(PathBuf::as_path)).await?;
    let list = |files: Vec<&PathBuf>| some_of(files.into_iter().map(|file| cx.label(file)));
    let mut reasons = Vec::new();

    if !impact.removed.is_empty() {
        reasons.push((
            UNSAFE,
            format!("It removes names that are still used: {}.", some_of(impact.removed.iter())),
        ));
    }
    if let Some(first) = impact.new_errors.first() {
        let errors = crate::count(impact.new_errors.len(), "new error");
        let place = cx.describe(&first.spot);
        reasons.push((UNSAFE, format!("The compiler reports {errors}, the first at {place}.")));
    }
    let dependants = impact.dependants.iter().filter(|file| !purposes[*file].test).count();
    let points = [0, 5, 20].into_iter().filter(|&threshold| dependants > threshold).count() as u32;
    let files = match dependants {
        0 => "No other file depends".into(),
        1 => "1 other file depends".into(),
        _ => format!("{dependants} other files depend"),
    };
    reasons.push((points, format!("{files} on it to depth {depth}, besides tests.")));
    if impact.tests.is_empty() && !changed.is_empty() {
        let reason = match impact.importing_tests.is_empty() {
            true => "No test was found that reaches it.",
            false => "Tests import what leads to it, but none was shown to reach it.",
        };
        reasons.push((2, reason.into()));
    }
    let is_index = |file: &PathBuf| purposes.get(file).is_some_and(|purpose| purpose.entry && !purpose.test);
    let audiences = audiences(cx, followed, changed.iter().chain(&impact.importers).any(is_index)).await?;
    for (audience, is_changed, points, words) in [
        (Audience::Public, true, CAUTION, "It is public API, which code outside the workspace may call"),
        (Audience::EntryPoint, true, CAUTION, "It may be an entry point, whose callers are not in the code"),
        (Audience::EntryPoint, false, 1, "It is reached from what may be entry points"),
    ] {
        let fitting = followed
            .iter()
            .zip(&audiences)
            .filter(|(one, own)| (**own, one.is_changed) == (audience, is_changed));
        let names = BTreeSet::from_iter(fitting.map(|(one, _)| &one.symbol.name));
        reasons.extend((!names.is_empty()).then(|| (points, format!("{words}: {}.", some_of(names.iter())))));
    }
    let generated: Vec<_> = changed.iter().filter(|file| purposes[*file].generated).collect();
    if !generated.is_empty() {
        reasons
            .push((UNSAFE, format!("It is generated, so change its source instead: {}.", list(generated))));
    }
    let generated: Vec<_> = impact.dependants.iter().filter(|file| purposes[*file].generated).collect();
    if !generated.is_empty() {
        reasons.push((CAUTION, format!("Generated files use it: {}.", list(generated))));
    }
    let mut fixtures = Vec::new();
    for file in changed {
        if purposes[file].fixture || is_read_by_a_test(cx, file).await? {
            fixtures.push(file);
        }
    }
    if !fixtures.is_empty() {
        reasons.push((
            UNSAFE,
            format!("It is a test fixture, whose exact text tests may rely on: {}.", list(fixtures)),
        ));
    }
    let searched = Searched::of(cx, impact, followed);
    if searched.is_none() {
        reasons.push((CAUTION, "The analysis has gaps, so more may depend on it.".into()));
    }
    let safety = Safety::of(reasons.iter().map(|(points, _)| points).sum(), searched);
    Ok((safety, reasons.into_iter().map(|(_, reason)| reason).collect()))
}

/// Whether a test holds the file's name at the end of a string that is no import.
async fn is_read_by_a_test(cx: &Context, file: &Path) -> Result<bool> {
    let Ok((_, language)) = cx.locate_source(file).await else { return Ok(false) };
    let scope = cx.scope_around(&language, file).await?;
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let matches = cx.find_word(&scope, &name).await?;
    let purposes = cx.purposes(matches.iter().map(|matches| matches.file.as_path())).await?;
    let spots: Vec<_> =
        matches.iter().filter(|matches| purposes[&matches.file].test).flat_map(spots_of).collect();
    let (syntax, excerpts) = tokio::try_join!(cx.classify(&spots), cx.excerpts(&spots))?;
    Ok(spots.iter().zip(syntax).zip(excerpts).any(|((spot, syntax), excerpt)| {
        let Ok(Some(excerpt)) = excerpt else { return false };
        let (before, from) = split_at(&excerpt, spot.position);
        let written = before.rsplit(['"', '\'']).next().unwrap_or_default().trim_start_matches(['.', '/']);
        let ends_string = from.strip_prefix(&*name).is_some_and(|rest| rest.starts_with(['"', '\'']));
        syntax.role == Role::Text && ends_string && file.ends_with(format!("{written}{name}"))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_search_can_be_safe() {
        for (points, with_proof, without) in
            [(0, "safe", "caution"), (3, "caution", "caution"), (6, "unsafe", "unsafe")]
        {
            assert_eq!(Safety::of(points, Some(Searched(()))).word(), with_proof);
            assert_eq!(Safety::of(points, None).word(), without);
        }
    }
}

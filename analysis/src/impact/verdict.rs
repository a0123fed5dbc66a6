//! How safe a change is. Each reason adds points, and none takes any away.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use protocol::Result;
use protocol::inspect::Role;
use protocol::usage::{FindReach, Reach};
use serde::Serialize;

use super::Impact;
use crate::Context;
use crate::gaps::some_of;
use crate::scope::spots_of;
use crate::spot::{by_file, split_at};

const CAUTION: u32 = 3;
const UNSAFE: u32 = 6;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Safety {
    #[default]
    Safe,
    Caution,
    Unsafe,
}

pub async fn judge(
    cx: &Context,
    impact: &Impact,
    changed: &BTreeSet<PathBuf>,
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
    let dependants = impact.dependants.iter().filter(|file| !purposes[*file].test).count();
    let points = [0, 5, 20].into_iter().filter(|&threshold| dependants > threshold).count() as u32;
    let files = match dependants {
        0 => "No other file depends".into(),
        1 => "1 other file depends".into(),
        _ => format!("{dependants} other files depend"),
    };
    reasons.push((points, format!("{files} on it, besides tests.")));
    if impact.tests.is_empty() && !changed.is_empty() {
        reasons.push((2, "No test was found that reaches it.".into()));
    }
    let spots: Vec<_> = impact.symbols.iter().map(|symbol| symbol.spot.clone()).collect();
    let reaches = cx.inspect(&FindReach { files: by_file(&spots) }).await?.into_iter().flatten();
    let is_shipped = |file: &PathBuf| purposes.get(file).is_some_and(|purpose| !purpose.test);
    let from_entry =
        changed.iter().chain(&impact.importers).any(|file| is_shipped(file) && purposes[file].entry);
    let is_public = |(symbol, reach): &(&crate::Symbol, Option<Reach>)| {
        is_shipped(&symbol.spot.file.to_path_buf())
            && match reach {
                Some(Reach::Published | Reach::EntryPoint) => true,
                Some(Reach::Override) => !symbol.name.starts_with('_'),
                Some(Reach::Exported) => from_entry,
                _ => false,
            }
    };
    let public: Vec<_> =
        impact.symbols.iter().zip(reaches).filter(is_public).map(|(symbol, _)| &symbol.name).collect();
    if !public.is_empty() {
        reasons.push((
            CAUTION,
            format!(
                "It is public API, which code outside the workspace may call: {}.",
                some_of(public.iter())
            ),
        ));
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
    if !cx.gaps().is_empty() {
        reasons.push((CAUTION, "The analysis has gaps, so more may depend on it.".into()));
    }
    let safety = match reasons.iter().map(|(points, _)| points).sum() {
        UNSAFE.. => Safety::Unsafe,
        CAUTION.. => Safety::Caution,
        _ => Safety::Safe,
    };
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

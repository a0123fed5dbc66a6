//! From declarations that hold only types to the code that they describe.

use std::collections::BTreeSet;

use messages::find::{CodeBehind, FindCode};
use protocol::Result;

use crate::server::Server;
use crate::{Spot, first_of};

/// Each may cost a search of its package.
const MAX_FOLLOWED_STUBS: usize = 20;

/// A server stops at a file of types, such as a `.d.ts`, and never opens the code that it describes.
pub(crate) async fn past_stubs(server: &Server<'_>, spots: Vec<Spot>) -> Result<Vec<Spot>> {
    let cx = server.cx;
    let suffixes = &cx.traits(&server.language).stub_suffixes;
    let is_stub = |spot: &Spot| suffixes.iter().any(|suffix| spot.file.to_string_lossy().ends_with(suffix));
    let (mut found, mut guessed, mut lacking) = (Vec::new(), Vec::new(), Vec::new());
    for (index, mut spot) in spots.into_iter().enumerate() {
        // A package's entry often only passes a name on.
        if is_stub(&spot) && index < MAX_FOLLOWED_STUBS {
            let origins = server.definition(&spot).await?;
            if let Some(origin) =
                origins.first().filter(|_| origins.iter().all(|it| it.start.file != spot.file))
            {
                spot = origin.start.clone();
            }
        }
        let behind = match is_stub(&spot) {
            false => CodeBehind::OnlyAType,
            true if index >= MAX_FOLLOWED_STUBS => CodeBehind::Namesakes(Vec::new()),
            true => cx.inspect(&FindCode { stub: spot.file.to_path_buf(), position: spot.position }).await?,
        };
        let (declarations, is_sure) = match behind {
            CodeBehind::OnlyAType => {
                found.push(spot);
                continue;
            }
            CodeBehind::Beside(declarations) => (declarations, true),
            CodeBehind::Namesakes(declarations) => (declarations, false),
        };
        let before = found.len();
        for declaration in declarations {
            // Only the supervisor says what may be shown.
            if let Ok(located) = cx.locate(&declaration.file).await {
                found.push(Spot::new(located.path, declaration.position));
            }
        }
        if found.len() == before {
            lacking.push(cx.describe(&spot));
            found.push(spot);
        } else if !is_sure {
            guessed.push(cx.describe(&spot));
        }
    }
    if !guessed.is_empty() {
        let stubs = first_of(1, guessed.iter());
        cx.add_gap(format!(
            "The code for {stubs} was found in its package by name alone, and may be a namesake."
        ));
    }
    if !lacking.is_empty() {
        let stubs = first_of(1, lacking.iter());
        cx.add_gap(format!(
            "Only types are declared at {stubs}, and no code was found for them. search_text with \
             `includeIgnored` and `path` searches a dependency."
        ));
    }
    let mut seen = BTreeSet::new();
    found.retain(|spot| seen.insert(spot.clone()));
    Ok(found)
}

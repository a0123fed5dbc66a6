//! Deletes a symbol that the ledger shows to be unused.

use std::collections::{BTreeMap, BTreeSet};

use messages::reshape::PlanDeletion;
use protocol::{Code, Result};

use super::{Preview, preview};
use crate::gaps::some_of;
use crate::ledger::{Doubt, Exposure, ledger};
use crate::spot::by_file;
use crate::{Context, Spot, Target};

pub struct Deletion {
    pub name: String,
    pub preview: Preview,
    /// Matches that stay, and that may be the symbol.
    pub left: BTreeMap<Spot, Doubt>,
    /// Matches that stay in comments, documents and other prose.
    pub mentions: BTreeSet<Spot>,
}

pub async fn delete(cx: &Context, target: &Target) -> Result<Deletion> {
    let ledger = ledger(cx, target).await?;
    let (name, declarations) = (ledger.name(), ledger.declarations());
    let refuse = |reason: String| Err(Code::RefactoringRefused.because(format!("`{name}` {reason}")));
    let Some(first) = declarations.first() else { return refuse("has no declaration to delete".into()) };
    crate::notebook::refuse_reshaping(cx, &first.file)?;
    if declarations.iter().any(|spot| !cx.is_own(&target.language, &spot.file)) {
        return refuse("belongs to a dependency, and those are never changed".into());
    }
    let request = PlanDeletion {
        scope: cx.scope_around(&target.language, &first.file).await?,
        declarations: by_file(&Vec::from_iter(declarations.iter().cloned())),
        references: by_file(&Vec::from_iter(&ledger.uses() - declarations)),
    };
    let deleting = cx.with_tracked(&request.scope.projects, &request).await??;
    if !deleting.uses.is_empty() {
        let places = deleting.uses.iter().map(|(file, at)| cx.describe(&Spot::new(file.as_path(), *at)));
        return refuse(format!("is still used at {}. Remove those uses first", some_of(places)));
    }
    deleting.risks.into_iter().for_each(|risk| cx.add_gap(risk));
    for exposure in ledger.exposure() {
        match exposure {
            // The ledger has searched all that can import it.
            Exposure::Exported => {}
            Exposure::Published
            | Exposure::EntryPoint
            | Exposure::Inherited
            | Exposure::Dependency(_)
            | Exposure::Library
            | Exposure::OnlyOthers
            | Exposure::Convention(_)
            | Exposure::Implicit
            | Exposure::Effects
            | Exposure::Reflected
            | Exposure::Generated => ledger.note_exposure(cx, exposure),
        }
    }
    let stays = |spot: &Spot| {
        !deleting.extents.iter().any(|(file, extent)| **file == *spot.file && extent.contains(&spot.position))
    };
    let left = ledger.open().filter(|(spot, _)| stays(spot)).collect();
    ledger.note_doubts(cx, target, &left).await?;
    let mentions = ledger.prose().into_iter().filter(stays).collect();
    let bystanders = ledger.files(ledger.sort().is_member()).into_iter();
    let bystanders = Vec::from_iter(bystanders.filter(|file| cx.is_own(&target.language, file)));
    Ok(Deletion {
        name: name.into(),
        preview: preview(cx, deleting.plan, &bystanders).await?,
        left,
        mentions,
    })
}

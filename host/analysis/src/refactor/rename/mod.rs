//! Rename. The ledger says which matches are the symbol, and the language server how each is respelled.

mod aftermath;
mod collision;
mod edits;
mod uses;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use collision::Trial;
use edits::Edits;
use messages::edit::{Plan, Respell};
use messages::ledger::{ObjectToName, Objection, Sort};
use protocol::{Code, Result};
use uses::Uses;

use super::move_file::vacant;
use super::{Preview, preview};
use crate::ledger::{Doubt, Ledger, ledger};
use crate::server::Server;
use crate::spot::by_file;
use crate::{Context, Spot, Target};

pub struct Rename {
    pub old_name: String,
    pub preview: Preview,
    /// The same change as edits, for an editor to make.
    pub(crate) plan: Plan,
    pub ledger: Ledger,
    /// Matches that it leaves, and that may be the symbol.
    pub left: BTreeMap<Spot, Doubt>,
    /// Matches that it leaves in comments, documents and other prose.
    pub mentions: BTreeSet<Spot>,
}

pub async fn rename(cx: &Context, target: &Target, new_name: &str) -> Result<Rename> {
    let server = cx.server(&target.language, &target.spot.file);
    server.warm_up().await?;
    check_spelling(cx, target, new_name)?;
    let ledger = ledger(cx, target).await?;
    // A constructor bears its class's name.
    if let Some((own, class)) = ledger.declarations().first().zip(ledger.profile().constructs) {
        return Box::pin(rename(cx, &Target { spot: own.moved_to(class), ..target.clone() }, new_name)).await;
    }
    let mut uses = Uses::find(&server, &ledger, target, new_name).await?;
    let traits = cx.traits(&target.language);
    if traits.keywords.iter().any(|keyword| keyword == new_name)
        && !(ledger.sort().is_member() && traits.keywords_name_members)
    {
        return Err(Code::InvalidArgument.because(format!("`{new_name}` is a keyword. Choose another name")));
    }
    let files = by_file(&Vec::from_iter(uses.wanted.iter().cloned()));
    match cx.inspect(&ObjectToName { files, new: new_name.into(), sort: ledger.sort() }).await? {
        Some(Objection::Refusal(reason)) => {
            return Err(
                Code::RefactoringRefused.because(format!("`{new_name}` {reason}. Choose another name"))
            );
        }
        Some(Objection::Doubt(reason)) => cx.add_gap(format!("`{new_name}` {reason}.")),
        None => {}
    }
    let edits = Edits::ask(&server, &uses, new_name).await?;
    uses.left.retain(|spot, _| ledger.is_under_another_name(spot) || !edits.touch(spot, &uses.name));
    uses.mentions.retain(|spot| !edits.touch(spot, &uses.name));
    spare_kept_properties(&server, &edits, &mut uses, ledger.sort(), new_name).await?;

    let respell = |shorten| Respell { files: edits.by_file(), shorten };
    // Where a member's namesake meets it by shape, the compiler may say so in the namesake's file.
    let bystanders: Vec<_> = ledger
        .files(ledger.sort().is_member())
        .into_iter()
        .filter(|file| cx.is_own(&target.language, file))
        .collect();
    let mut plan = cx.inspect(&respell(true)).await??;
    if ledger.profile().names_its_file {
        move_with_symbol(cx, &mut plan, &uses.origin.file, new_name).await?;
    }
    let preview = preview(cx, plan.clone(), &bystanders).await?;
    // Positions are easier to follow where no pair of names has become one.
    let (spelled_out, _) = super::render(cx, cx.inspect(&respell(false)).await??).await?;
    let renamed = server.imagining(&spelled_out.rewrites);
    Trial { server: &server, renamed, ledger: &ledger, uses: &uses, edits: &edits, new_name }
        .check(&preview.diagnostics)
        .await?;
    ledger.note_doubts(cx, target, &uses.left).await?;
    Ok(Rename { old_name: uses.name, preview, plan, ledger, left: uses.left, mentions: uses.mentions })
}

async fn move_with_symbol(cx: &Context, plan: &mut Plan, file: &Path, new_name: &str) -> Result<()> {
    let to = file.with_file_name(new_name).with_extension(file.extension().unwrap_or_default());
    let to = vacant(cx, &to).await?;
    plan.files.iter_mut().filter(|edits| edits.file == file).for_each(|edits| edits.to = Some(to.clone()));
    Ok(())
}

fn check_spelling(cx: &Context, target: &Target, new_name: &str) -> Result<()> {
    let invalid = |cause: &str| Err(Code::InvalidArgument.because(format!("`{new_name}` {cause}")));
    let old_name = target.name.as_deref().unwrap_or_default();
    if old_name == new_name {
        return invalid("is its name already");
    }
    let bare = match (old_name.starts_with('#'), new_name.strip_prefix('#')) {
        (true, None) => return invalid("must start with #, as the private name does"),
        (true, Some(bare)) => bare,
        (false, _) => new_name,
    };
    let is_extra = |c| c == '_' || cx.traits(&target.language).name_characters.contains(c);
    let is_name = bare.starts_with(|c| is_extra(c) || unicode_ident::is_xid_start(c))
        && bare.chars().all(|c| is_extra(c) || unicode_ident::is_xid_continue(c));
    if is_name { Ok(()) } else { invalid("is not a valid name. Give one identifier") }
}

/// The ledger doubts `o.a` after `o = { a }`. Once that reads `{ a: b }`, it is right as it is.
async fn spare_kept_properties(
    server: &Server<'_>,
    edits: &Edits,
    uses: &mut Uses,
    sort: Sort,
    new_name: &str,
) -> Result<()> {
    let doubted: Vec<_> =
        uses.left.iter().filter(|(_, doubt)| doubt.is_in_code()).map(|(spot, _)| spot.clone()).collect();
    for (spot, definition) in
        doubted.iter().zip(server.adapter().sure_definitions(server, &doubted, sort).await?)
    {
        if !definition.is_empty() && definition.iter().all(|span| edits.spell_out(&span.start, new_name)) {
            uses.left.remove(spot);
        }
    }
    Ok(())
}

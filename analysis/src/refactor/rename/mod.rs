//! Rename. The audit says which matches are the symbol, and the language server how each is respelled.

mod collision;
mod edits;
mod uses;

use std::collections::BTreeSet;
use std::path::PathBuf;

use collision::Trial;
use edits::Edits;
use protocol::edit::Respell;
use protocol::{Code, Result};
use uses::Uses;

use super::{Preview, preview};
use crate::server::Server;
use crate::{Context, Spot, Target};

pub struct Rename {
    pub old_name: String,
    pub preview: Preview,
    /// Matches that it leaves, and that may be the symbol.
    pub unresolved: BTreeSet<Spot>,
    /// Matches that it leaves in comments and strings.
    pub mentions: BTreeSet<Spot>,
}

pub async fn rename(cx: &Context, target: &Target, new_name: &str) -> Result<Rename> {
    let server = cx.server(&target.language, &target.spot.file);
    server.warm_up().await?;
    check_spelling(cx, target, new_name)?;
    let mut uses = Uses::find(&server, target, new_name).await?;
    let traits = cx.traits(&target.language);
    if traits.keywords.iter().any(|keyword| keyword == new_name)
        && !(uses.is_member && traits.keywords_name_members)
    {
        return Err(Code::InvalidArgument.because(format!("`{new_name}` is a keyword. Choose another name")));
    }
    let edits = Edits::ask(&server, &uses, new_name).await?;
    uses.unresolved.retain(|spot| !edits.touch(spot, &uses.name));
    uses.mentions.retain(|spot| !edits.touch(spot, &uses.name));
    spare_kept_properties(&server, &edits, &mut uses, new_name).await?;

    let respell = |shorten| Respell { files: edits.by_file(), shorten };
    let bystanders: BTreeSet<PathBuf> =
        uses.verified.iter().chain(&uses.unresolved).map(|spot| spot.file.to_path_buf()).collect();
    let bystanders: Vec<_> =
        bystanders.into_iter().filter(|file| cx.is_own(&target.language, file)).collect();
    let preview = preview(cx, cx.inspect(&respell(true)).await??, &bystanders).await?;
    // Positions are easier to follow where no pair of names has become one.
    let (spelled_out, _) = super::render(cx, cx.inspect(&respell(false)).await??).await?;
    let renamed = server.imagining(&spelled_out.rewrites);
    Trial { server: &server, renamed, uses: &uses, edits: &edits, new_name }
        .check(&preview.diagnostics)
        .await?;
    server.note_unresolved(&uses.name, &uses.unresolved).await?;
    Ok(Rename { old_name: uses.name, preview, unresolved: uses.unresolved, mentions: uses.mentions })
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

/// The audit doubts `o.a` after `o = { a }`. Once that reads `{ a: b }`, it is right as it is.
async fn spare_kept_properties(
    server: &Server<'_>,
    edits: &Edits,
    uses: &mut Uses,
    new_name: &str,
) -> Result<()> {
    let doubted: Vec<_> = uses.unresolved.iter().cloned().collect();
    for (spot, definition) in doubted.iter().zip(server.definitions(&doubted).await?) {
        if !definition.is_empty() && definition.iter().all(|span| edits.spell_out(&span.start, new_name)) {
            uses.unresolved.remove(spot);
        }
    }
    Ok(())
}

//! The diagnostics that a refactoring would add.

use std::path::PathBuf;

use messages::impact::Texts;
use protocol::Result;
use protocol::position::without_bom;
use protocol::write::Rewrite;

pub(super) use crate::diagnostics::needs_the_disk;
use crate::diagnostics::{Change, Likeness, OnDisk};
use crate::server::Server;
use crate::{Context, Diagnostic};

fn change_of(rewrites: &[Rewrite]) -> Change {
    let mut change = Change::default();
    let text = |text: &String| without_bom(text).to_owned();
    for Rewrite { file, before, after, from } in rewrites {
        let mut old = before.as_ref().map(text);
        if let Some(from) = from {
            change.add(from, Texts { old: old.take(), new: None }, OnDisk::Old);
            change.edits.renamed.insert(from.clone(), file.clone());
        }
        change.add(file, Texts { old, new: Some(text(after)) }, OnDisk::Old);
    }
    change
}

pub async fn added_diagnostics(
    cx: &Context,
    rewrites: &[Rewrite],
    bystanders: &[PathBuf],
) -> Result<Vec<Diagnostic>> {
    let files =
        Vec::from_iter(rewrites.iter().flat_map(|it| it.from.iter().chain([&it.file])).chain(bystanders));
    let mut as_seen = rewrites.to_vec();
    for Rewrite { file, before, after, .. } in as_seen.iter_mut().filter(|it| protocol::is_notebook(&it.file))
    {
        for text in before.iter_mut().chain([after]) {
            *text = cx.imagined(file, text, false).await?;
        }
    }
    change_of(&as_seen).added_in(cx, &files, Likeness::Loose).await
}

impl Server<'_> {
    /// The same server, answering as if the files had been rewritten.
    pub(super) fn imagining(&self, rewrites: &[Rewrite]) -> Self {
        self.seeing(&change_of(rewrites).new)
    }
}

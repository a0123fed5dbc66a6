//! Commits, and how two branches diverge.

use std::ops::Range;

use messages::git::{Commit, Diverge, Filter, FindMergeBase, History, ListCommits, MAX_COMMITS, OwnCommits};
use protocol::Result;

use super::Repository;
use crate::file_names::other_forms;
use crate::gaps::some_of;

const CUT_OFF: &str =
    "This is a shallow clone, and older commits are missing. `git fetch --unshallow` gets them.";

pub struct Comparison {
    pub tips: [String; 2],
    pub merge_base: Option<String>,
    pub own: [OwnCommits; 2],
}

impl Repository<'_> {
    pub async fn history(&self, tip: String, filter: Filter, page: Range<usize>) -> Result<History> {
        let request =
            ListCommits { repository: self.dir.clone(), tip, under: self.under.clone(), filter, page };
        let mut history = self.ask(request.clone()).await?;
        // A file that is gone has no name on disk by which to tell its form.
        for under in other_forms(&self.under) {
            if history.commits.is_empty() && history.lacking.is_empty() {
                history = self.ask(ListCommits { under, ..request.clone() }).await?;
            }
        }
        self.note_garbled(history.commits.iter());
        if let Some(commit) = history.lacking.first() {
            self.cx.add_gap(format!(
                "This partial clone lacks what would tell the file's history before commit {commit:.12}. \
                 `git log --follow` on the file fetches it."
            ));
        }
        if history.cut_off {
            self.cx.note().add(CUT_OFF.into());
        }
        Ok(history)
    }

    pub async fn compare(&self, one: &str, other: &str) -> Result<Comparison> {
        let tips = [self.commit(one).await?.id, self.commit(other).await?.id];
        let own = self.ask(Diverge { repository: self.dir.clone(), tips: tips.clone() }).await?;
        if own.iter().flat_map(|own| &own.newest).any(|commit| commit.cut_off) {
            self.cx.note().add(CUT_OFF.into());
        }
        self.note_garbled(own.iter().flat_map(|own| &own.newest));
        if own.iter().any(|own| own.total > own.newest.len()) {
            self.cx.note().add(format!("Only the newest {MAX_COMMITS} commits of a branch are listed."));
        }
        Ok(Comparison { merge_base: self.merge_base(tips.clone()).await?, tips, own })
    }

    pub(super) fn note_garbled<'c>(&self, commits: impl Iterator<Item = &'c Commit>) {
        let ids = Vec::from_iter(commits.filter(|it| it.is_garbled).map(|it| format!("{:.12}", it.id)));
        if !ids.is_empty() {
            self.cx.add_gap(format!(
                "Some characters are replaced in commits whose text is not in the encoding that they name: {}.",
                some_of(ids.iter())
            ));
        }
    }

    pub(super) async fn merge_base(&self, tips: [String; 2]) -> Result<Option<String>> {
        self.ask(FindMergeBase { repository: self.dir.clone(), tips }).await
    }
}

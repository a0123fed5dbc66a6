//! Commits, and how two branches diverge.

use std::ops::Range;

use messages::git::{Diverge, Filter, FindMergeBase, History, ListCommits, MAX_COMMITS, OwnCommits};
use protocol::Result;

use super::Repository;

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
        let history = self.ask(request).await?;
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
        if own.iter().any(|own| own.total > own.newest.len()) {
            self.cx.note().add(format!("Only the newest {MAX_COMMITS} commits of a branch are listed."));
        }
        Ok(Comparison { merge_base: self.merge_base(tips.clone()).await?, tips, own })
    }

    pub(super) async fn merge_base(&self, tips: [String; 2]) -> Result<Option<String>> {
        self.ask(FindMergeBase { repository: self.dir.clone(), tips }).await
    }
}

//! Who last changed some lines, and a file as a commit has it.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use messages::git::{Blame, BlameLines, Commit, Cutoff, ReadStored, Stored};
use protocol::{Code, Result};

use super::Repository;
use crate::Context;
use crate::gaps::some_of;

/// The inspector answers one request at a time, so no walk may hold it for long.
const MAX_WALK_TIME: Duration = Duration::from_secs(20);

impl<'a> Repository<'a> {
    /// The repository of one file, which may be gone. What is withheld on disk is so in history too.
    pub async fn of_file(cx: &'a Context, file: &Path) -> Result<Self> {
        let file = match cx.locate(file).await {
            Ok(located) if located.is_dir => {
                return Err(
                    Code::InvalidArgument.because(format!("{} is a directory. Give a file", file.display()))
                );
            }
            Ok(located) => match cx.try_to_show(&located.path).await {
                Err(error) if error.code == Code::PathIsSecret => return Err(error),
                _ => located.path,
            },
            Err(error) if error.code == Code::FileNotFound => file.into(),
            Err(error) => return Err(error),
        };
        Self::find(cx, None, Some(&file)).await
    }

    pub fn file(&self) -> PathBuf {
        self.dir.join(&self.under)
    }

    pub(crate) async fn stored(&self, commit: &Commit) -> Result<Stored> {
        let (repository, commit, file) = (self.dir.clone(), commit.id.clone(), self.under.clone());
        self.ask(ReadStored { repository, commit, file, time_limit: self.walk_time() }).await
    }

    /// Without a commit, the lines are the working tree's.
    pub(crate) async fn blame(&self, commit: Option<&Commit>, ranges: Vec<Range<u32>>) -> Result<Blame> {
        let (tip, worktree) = match commit {
            Some(commit) => (Some(commit.id.clone()), None),
            None => (self.head().await?.commit, Some(self.local(true, true).await?.files)),
        };
        let (repository, file, time_limit) = (self.dir.clone(), self.under.clone(), self.walk_time());
        let blame = self.ask(BlameLines { repository, tip, file, worktree, ranges, time_limit }).await?;
        self.note_garbled(blame.commits.iter());
        blame.doubts.iter().for_each(|doubt| self.cx.add_gap(doubt.clone()));
        for (cutoff, reason) in [
            (Cutoff::Shallow, "this is a shallow clone. `git fetch --unshallow` gets the rest"),
            (Cutoff::Lacking, "this partial clone lacks earlier content. `git blame` fetches it"),
            (Cutoff::Secret, "the file had a secret's name before that, and a secret's lines are withheld"),
            (Cutoff::TooLarge, "an earlier version of the file is too large to read"),
            (Cutoff::OutOfTime, "time ran out. Ask for fewer lines"),
        ] {
            let runs = blame.runs.iter().filter(|run| run.cutoff == Some(cutoff));
            let runs = Vec::from_iter(runs.map(|run| run.numbers()));
            if !runs.is_empty() {
                let lines = some_of(runs.iter());
                self.cx.add_gap(format!("Lines {lines} may be older than is shown: {reason}."));
            }
        }
        Ok(blame)
    }

    fn walk_time(&self) -> Duration {
        (self.cx.time_left() / 2).min(MAX_WALK_TIME)
    }
}

//! What is staged, what is not, and what is untracked.

use std::collections::BTreeMap;

use futures_util::future::BoxFuture;
use messages::git::{
    CompareWorktree, Content, Detail, Head, Mark, ReadBaseline, SUBMODULE_MODE, Side, Status, Tracked,
    WorkFile, is_under,
};
use messages::inspect::Skipped;
use protocol::Result;

use super::Repository;

#[derive(Debug, Clone, Default, Hash)]
pub struct FileStatus {
    pub file: String,
    /// The name before a staged rename.
    pub from: Option<String>,
    pub staged: Option<Status>,
    pub unstaged: Option<Status>,
    /// The two letters of `git status --short`.
    pub conflict: Option<String>,
}

pub(super) struct Local {
    pub files: Vec<WorkFile>,
    conflicts: Vec<(String, String)>,
}

impl Repository<'_> {
    /// By name, and the untracked files last.
    pub async fn status(&self, head: &Head, untracked: bool) -> Result<Vec<FileStatus>> {
        let old = head.commit.clone().map_or(Side::Empty, Side::Commit);
        let staged = self.changes(old, Side::Index, Detail::Names);
        let (staged, local) = futures_util::future::try_join(staged, self.local(untracked, false)).await?;
        let mut entries = BTreeMap::<(bool, String), FileStatus>::new();
        for change in staged {
            let entry =
                FileStatus { from: change.from, staged: Some(change.status), ..FileStatus::default() };
            entries.insert((false, change.file), entry);
        }
        for WorkFile { file, status, .. } in local.files {
            entries.entry((status == Status::Untracked, file)).or_default().unstaged = Some(status);
        }
        for (file, code) in local.conflicts {
            entries.insert((false, file), FileStatus { conflict: Some(code), ..FileStatus::default() });
        }
        Ok(entries.into_iter().map(|((_, file), entry)| FileStatus { file, ..entry }).collect())
    }

    /// How the working tree differs from the index.
    pub(super) async fn local(&self, untracked: bool, content: bool) -> Result<Local> {
        let (repository, under) = (self.dir.clone(), self.under.clone());
        let user = self.cx.git_settings(&repository);
        let baseline = self.ask(ReadBaseline { repository: repository.clone(), user }).await?;
        baseline.doubts.iter().for_each(|doubt| self.cx.add_gap(doubt.clone()));
        let (mut conflicts, mut submodules) = (Vec::new(), Vec::new());
        for entry in baseline.entries.iter().filter(|entry| is_under(entry.file.as_bytes(), &under)) {
            match &entry.mark {
                Some(Mark::Conflict(code)) => conflicts.push((entry.file.clone(), code.clone())),
                None if entry.mode == SUBMODULE_MODE => submodules.push(entry.clone()),
                _ => {}
            }
        }
        let found = self.ask(CompareWorktree { repository, baseline, under, untracked, content }).await?;
        self.cx.note().skip(found.unknown);
        let mut files = found.files;
        for entry in submodules {
            match self.submodule(&entry, untracked).await {
                Ok(changed) => files.extend(changed),
                Err(error) => {
                    self.cx.note().skip([Skipped { file: self.dir.join(entry.file), reason: error.message }])
                }
            }
        }
        Ok(Local { files, conflicts })
    }

    /// A submodule has changed if it is at another commit, or has changes of its own.
    fn submodule<'a>(
        &'a self,
        entry: &'a Tracked,
        untracked: bool,
    ) -> BoxFuture<'a, Result<Option<WorkFile>>> {
        Box::pin(async move {
            let inner = Repository { cx: self.cx, dir: self.dir.join(&entry.file), under: String::new() };
            if inner.dir == self.dir || !self.cx.layout.projects.contains(&inner.dir) {
                return Ok(None);
            }
            let head = inner.head().await?;
            let content = match head.commit.clone().filter(|commit| *commit != entry.id) {
                Some(commit) => Content::Commit(commit),
                None if inner.status(&head, untracked).await?.is_empty() => return Ok(None),
                None => {
                    Content::Unread("it is a submodule with changes of its own; give it as `path`".into())
                }
            };
            let file = entry.file.clone();
            Ok(Some(WorkFile {
                file,
                status: Status::Modified,
                mode: SUBMODULE_MODE,
                content: Some(content),
            }))
        })
    }
}

use analysis::git::{FileStatus, Repository};
use messages::git::{self, FileDiff};

use super::git_rows::{self, Cut, Item};
use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
pub struct GitStatus {
    /// The repository. Default: the root.
    path: Option<PathBuf>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for GitStatus {
    const NAME: &'static str = "git_status";
    const DESCRIPTION: &'static str =
        "The branch and changed files, as `git status --short`. Runs no hook or filter.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let repository = Repository::find(cx, self.path.as_deref(), None).await?;
        answer(cx, &repository, true, None, &self.paging).await
    }
}

/// The status, followed by the patches of `changes`.
pub async fn answer(
    cx: &Context,
    repository: &Repository<'_>,
    untracked: bool,
    changes: Option<&[FileDiff]>,
    paging: &Paging,
) -> Result<Answer> {
    let head = repository.head().await?;
    let entries = repository.status(&head, untracked).await?;
    let upstream = repository.branches(true).await?.pop().and_then(|branch| branch.upstream);
    let items: Vec<_> =
        entries.iter().map(Item::Status).chain(git_rows::lines(changes.unwrap_or_default())).collect();
    let lists: &[_] = if changes.is_some() { &["entries", "diff"] } else { &["entries"] };
    let Cut { text, mut fields, .. } = git_rows::page(cx, paging, &items, lists)?;

    let of = |is: fn(&FileStatus) -> bool| entries.iter().filter(|entry| is(entry)).count();
    let counts = [
        ("conflicted", of(|entry| entry.conflict.is_some())),
        ("staged", of(|entry| entry.staged.is_some())),
        ("unstaged", of(|entry| entry.unstaged.is_some_and(|status| status != git::Status::Untracked))),
        ("untracked", of(|entry| entry.unstaged == Some(git::Status::Untracked))),
    ];
    let told: Vec<_> =
        counts.iter().filter(|(_, n)| *n > 0).map(|(kind, n)| shown!("{} {}", n, kind)).collect();
    let operation = head.operation.as_deref().map(git_rows::name);
    let summary = shown!(
        "{}{}{}: {}",
        git_rows::place(&head),
        git_rows::tracking(upstream.as_ref(), &mut fields),
        operation.as_ref().map(|operation| shown!(", {} in progress", operation)).unwrap_or_default(),
        if told.is_empty() { "no changes".into() } else { Shown::join(told, ", ") }
    );
    fields["branch"] = json!(head.branch.map(Shown::line));
    fields["commit"] = json!(head.commit.map(Shown::line));
    fields["operation"] = json!(operation);
    fields["total"] = json!(entries.len());
    fields["counts"] = counts.into_iter().collect();
    let status = Status::complete(Covered::one("Compared HEAD, the index and the working tree"));
    Ok(Answer::new(status, summary, text, fields))
}

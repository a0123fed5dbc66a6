use analysis::git::{Repository, Span};
use messages::git::Detail;

use crate::tools::git::status;
use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitShowChanges {
    /// The repository. Default: the root.
    path: Option<PathBuf>,
    /// Only this file or directory.
    file: Option<PathBuf>,
    /// Default: true.
    include_untracked: Option<bool>,
    /// Add the diff from the last commit to the working tree.
    show_diff: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for GitShowChanges {
    const NAME: &'static str = "git_show_changes";
    const DESCRIPTION: &'static str = "Uncommitted changes, staged or not.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let repository = Repository::find(cx, self.path.as_deref(), self.file.as_deref()).await?;
        let mut changes = None;
        if self.show_diff == Some(true) {
            let (_, worktree) = repository.sides(Span::default()).await?;
            let (last_commit, _) = repository.sides(Span { staged: true, ..Span::default() }).await?;
            changes = Some(repository.changes(last_commit, worktree, Detail::Patch).await?);
        }
        let untracked = self.include_untracked != Some(false);
        status::answer(cx, &repository, untracked, changes.as_deref(), &self.paging).await
    }
}

use analysis::git::Repository;
use messages::git::Branch;

use crate::tools::git::git_rows;
use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
pub struct GitBranchStatus {
    /// The repository. Default: the root.
    path: Option<PathBuf>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for GitBranchStatus {
    const NAME: &'static str = "git_branch_status";
    const DESCRIPTION: &'static str = "Local and remote branches, and how far each is from its upstream.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let repository = Repository::find(cx, self.path.as_deref(), None).await?;
        let (head, branches) = (repository.head().await?, repository.branches(false).await?);
        let window = self.paging.window(cx, &branches)?;
        let rows = window.items.iter().map(row);
        let page = window.fill(cx, rows);
        let summary = shown!("{}: {}", git_rows::place(&head), count(branches.len(), "branch"));
        let fields = json!({
            "branch": head.branch.map(Shown::line),
            "branches": page.values,
            "total": branches.len(),
            "cursor": page.cursor,
        });
        let status = Status::complete(Covered::one("Read every branch"));
        Ok(Answer::new(status, summary, page.text, fields))
    }
}

fn row(branch: &Branch) -> Row {
    let (name, tip) = (Shown::line(&branch.name), git_rows::commit(&branch.tip));
    let mut value =
        json!({"name": name, "current": branch.current, "remote": branch.remote, "commit": tip.value});
    let tracking = git_rows::tracking(branch.upstream.as_ref(), &mut value);
    let text =
        shown!("{} {}{}{}", if branch.current { "*" } else { " " }, name.clipped(300), tracking, tip.text);
    Row { heading: if branch.remote { "Remote" } else { "Local" }.into(), text, value }
}

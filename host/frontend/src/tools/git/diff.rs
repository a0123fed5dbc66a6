use analysis::git::{Repository, Span};
use messages::git::{Detail, Side};

use super::git_rows::{self, Cut, Item};
use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
pub struct GitDiff {
    /// The repository.
    path: Option<PathBuf>,
    file: Option<PathBuf>,
    base: Option<String>,
    head: Option<String>,
    staged: Option<bool>,
    stat: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for GitDiff {
    const NAME: &'static str = "git_diff";
    const DESCRIPTION: &'static str = "As `git diff [--staged] [--stat] [base [head]] -- file`; base may be a...b. \
        head alone shows that commit.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let repository = Repository::find(cx, self.path.as_deref(), self.file.as_deref()).await?;
        let [base, head] =
            [&self.base, &self.head].map(|given| given.as_deref().filter(|text| !text.is_empty()));
        let (old, new) = repository.sides(Span { base, head, staged: self.staged == Some(true) }).await?;
        let between = shown!("from {} to {}", label(&old), label(&new));
        let is_stat = self.stat == Some(true);
        let changes =
            repository.changes(old, new, if is_stat { Detail::Lines } else { Detail::Patch }).await?;
        let items =
            if is_stat { changes.iter().map(Item::File).collect() } else { git_rows::lines(&changes) };
        let Cut { items: shown, text, mut fields } =
            git_rows::page(cx, &self.paging, &items, &[if is_stat { "files" } else { "diff" }])?;
        if !is_stat {
            let on_page = match (shown.first(), shown.last()) {
                (Some(Item::Line { change: first, .. }), Some(Item::Line { change: last, .. })) => {
                    &changes[*first..=*last]
                }
                _ => &[],
            };
            fields["files"] = on_page.iter().map(git_rows::file).collect();
        }
        let edits = changes.iter().filter_map(|change| change.edit.as_ref());
        let (added, removed) = edits.fold((0, 0), |sum, edit| (sum.0 + edit.added, sum.1 + edit.removed));
        (fields["total"], fields["added"], fields["removed"]) =
            (json!(changes.len()), json!(added), json!(removed));
        let summary = shown!("{} changed {}, +{} -{}", count(changes.len(), "file"), between, added, removed);
        let status = Status::complete(Covered::one("Compared both sides"));
        Ok(Answer::new(status, summary, text, fields))
    }
}

fn label(side: &Side) -> Shown {
    match side {
        Side::Empty => "nothing".into(),
        Side::Commit(id) => git_rows::short(id),
        Side::Index => "the index".into(),
        Side::Worktree(_) => "the working tree".into(),
    }
}

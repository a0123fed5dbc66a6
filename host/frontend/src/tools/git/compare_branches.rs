use analysis::git::{Comparison, Repository};
use messages::git::{Detail, Side};

use super::git_rows::{self, Cut, Item, name};
use crate::tools::prelude::*;

const OWN: [&str; 2] = ["onlyInBranch1", "onlyInBranch2"];

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitCompareBranches {
    /// The repository.
    path: Option<PathBuf>,
    branch1: String,
    branch2: String,
    show_diff: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for GitCompareBranches {
    const NAME: &'static str = "git_compare_branches";
    const DESCRIPTION: &'static str =
        "The commits that only one of two revisions has, and the files that differ.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let repository = Repository::find(cx, self.path.as_deref(), None).await?;
        let Comparison { tips, merge_base, own } = repository.compare(&self.branch1, &self.branch2).await?;
        let ([old, new], show_diff) = (tips.map(Side::Commit), self.show_diff == Some(true));
        let changes =
            repository.changes(old, new, if show_diff { Detail::Patch } else { Detail::Names }).await?;

        let names = [name(&self.branch1), name(&self.branch2)];
        let headings = names.each_ref().map(|name| shown!("Only in {}", name));
        let mut items = Vec::new();
        for ((field, heading), own) in OWN.into_iter().zip(&headings).zip(&own) {
            items.extend(own.newest.iter().map(|commit| Item::Commit { field, heading, commit }));
        }
        items.extend(changes.iter().map(Item::File));
        let mut lists = vec![OWN[0], OWN[1], "files"];
        if show_diff {
            items.extend(git_rows::lines(&changes));
            lists.push("diff");
        }
        let Cut { text, mut fields, .. } = git_rows::page(cx, &self.paging, &items, &lists)?;
        let summary = shown!(
            "{} only in {}, {} only in {}, {} changed; {}",
            count(own[0].total, "commit"),
            names[0],
            own[1].total,
            names[1],
            count(changes.len(), "file"),
            merge_base
                .as_ref()
                .map_or("no common commit".into(), |id| shown!("merge base {}", git_rows::short(id)))
        );
        fields["mergeBase"] = json!(merge_base.map(Shown::line));
        fields["counts"] = json!({OWN[0]: own[0].total, OWN[1]: own[1].total, "files": changes.len()});
        let status = Status::complete(Covered::one("Compared both histories and trees"));
        Ok(Answer::new(status, summary, text, fields))
    }
}

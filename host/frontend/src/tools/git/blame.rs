use std::collections::BTreeMap;

use analysis::Blamed;
use messages::git::Run;

use super::git_rows;
use crate::tools::plumbing::part::Part;
use crate::tools::prelude::*;

/// The runs of one commit share a row, and this many still fit a line.
const MAX_RUNS_IN_ROW: usize = 40;

#[derive(Deserialize, JsonSchema)]
pub struct GitBlame {
    #[serde(flatten)]
    part: Part,
    /// That line alone, as in `cart.ts:12`.
    #[schemars(range(min = 1), extend("unlisted" = true))]
    line: Option<u32>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for GitBlame {
    const NAME: &'static str = "git_blame";
    const DESCRIPTION: &'static str = "The commit that last changed each line of a file or a symbol.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let Blamed { file, blame } =
            analysis::blame(cx, &self.part.on_line(self.line).passage(Vec::new())?).await?;
        let mut by_commit = BTreeMap::<_, Vec<_>>::new();
        for run in &blame.runs {
            by_commit.entry((run.commit, &run.earlier_name, run.cutoff)).or_default().push(run);
        }
        let mut groups = Vec::from_iter(by_commit.values().flat_map(|runs| runs.chunks(MAX_RUNS_IN_ROW)));
        groups.sort_by_key(|runs| runs[0].lines.start);

        let row = |runs: &&[&Run]| {
            let Run { commit, earlier_name, cutoff, .. } = runs[0];
            let commit = commit.and_then(|index| blame.commits.get(index)).map(git_rows::commit);
            let Row { text, value: commit, .. } =
                commit.unwrap_or_else(|| Row::bare("not committed".into(), Value::Null));
            let earlier_name = earlier_name.as_deref().map(git_rows::path);
            let text = shown!(
                "{} {}{}{}",
                Shown::join(runs.iter().map(|run| Shown::line(run.numbers())), ","),
                Shown::line(text.as_str().trim_start()),
                earlier_name.as_ref().map(|name| shown!(" [as {}]", name)).unwrap_or_default(),
                if cutoff.is_some() { " [or older]" } else { "" }
            );
            let value = |run: &&Run| {
                json!({
                    "startLine": run.lines.start.saturating_add(1),
                    "endLine": run.lines.end,
                    "commit": commit,
                    "earlierName": earlier_name,
                    "mayBeOlder": cutoff.is_some(),
                })
            };
            Row::bare(text, runs.iter().map(value).collect())
        };
        let window = self.paging.window(cx, &groups)?;
        let rows = window.items.iter().map(row);
        let page = window.fill(cx, rows);
        let mut runs = Vec::from_iter(page.values.iter().filter_map(Value::as_array).flatten());
        runs.sort_by_key(|run| run["startLine"].as_u64());

        let lines = blame.runs.iter().map(|run| run.lines.len()).sum();
        let summary = shown!(
            "{} of {}, from {}",
            count(lines, "line"),
            cx.label(&file),
            count(blame.commits.len(), "commit")
        );
        let fields =
            json!({"file": cx.show(&file), "runs": runs, "total": blame.runs.len(), "cursor": page.cursor});
        Ok(Answer::new(Status::complete(Covered::one("Read the history")), summary, page.text, fields))
    }
}

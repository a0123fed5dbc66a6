use analysis::git::Repository;
use messages::git::{Filter, History, MAX_COMMITS};

use super::git_rows;
use crate::tools::prelude::*;

/// This many of the longest rows still fit an answer.
const DEFAULT_COMMITS: usize = 10;
const MAX_BODY_BYTES: usize = 3000;
const MAX_BODY_LINES: usize = 200;

#[derive(Deserialize, JsonSchema)]
pub struct GitCommitHistory {
    /// The repository.
    path: Option<PathBuf>,
    file: Option<PathBuf>,
    head: Option<String>,
    follow: Option<bool>,
    /// Words in the message.
    query: Option<String>,
    author: Option<String>,
    since: Option<String>,
    until: Option<String>,
    #[schemars(range(min = 1))]
    limit: Option<u32>,
    cursor: Option<String>,
}

impl Tool for GitCommitHistory {
    const NAME: &'static str = "git_commit_history";
    const DESCRIPTION: &'static str =
        "As `git log [--follow] [head] -- file`, 10 commits at a time. limit 1 shows the message.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let repository = Repository::find(cx, self.path.as_deref(), self.file.as_deref()).await?;
        let [head, author, since, until, cursor] =
            [self.head, self.author, self.since, self.until, self.cursor]
                .map(|given| given.filter(|text| !text.is_empty()));
        // A cursor holds the commit that the first page started from, so that a new one shifts nothing.
        let (start, tip) = match (cursor.filter(|cursor| cursor != "0"), head) {
            (Some(cursor), _) => {
                let (start, tip) = parse(&cursor).ok_or_else(|| {
                    Code::InvalidArgument
                        .because("`cursor` is not one that glovebox gave. Call again without `cursor`")
                })?;
                (start, Some(repository.commit(tip).await?.id))
            }
            (None, Some(head)) if head != "HEAD" => (0, Some(repository.commit(&head).await?.id)),
            (None, _) => (0, repository.head().await?.commit),
        };
        let end = start + self.limit.map_or(DEFAULT_COMMITS, |limit| MAX_COMMITS.min(limit as usize));
        let filter = Filter { follow: self.follow == Some(true), author, query: self.query, since, until };
        let history = match &tip {
            Some(tip) => repository.history(tip.clone(), filter, start..end).await?,
            None => History::default(),
        };
        let rows: Vec<_> = history.commits.iter().map(git_rows::commit).collect();
        let mut text = Shown::join(rows.iter().map(|row| shown!("{}\n", row.text)), "");
        if let [commit] = &history.commits[..] {
            let body = Shown::block(&commit.body).clipped(MAX_BODY_BYTES);
            for line in body.as_str().lines().take(MAX_BODY_LINES) {
                text += shown!("    | {}\n", Shown::line(line));
            }
        }
        let cursor = tip.filter(|_| history.goes_on).map(|tip| format!("{end}-{}", git_rows::name(&tip)));
        if let Some(cursor) = &cursor {
            text += shown!("For older commits, pass cursor \"{}\".\n", Shown::line(cursor));
        }
        let summary = count(rows.len(), "commit");
        let commits: Vec<_> = rows.into_iter().map(|row| row.value).collect();
        let status = Status::complete(Covered::one("Read the history"));
        Ok(Answer::new(status, summary, text, json!({"commits": commits, "cursor": cursor})))
    }
}

fn parse(cursor: &str) -> Option<(usize, &str)> {
    let (start, tip) = cursor.split_once('-')?;
    Some((start.parse::<u32>().ok()? as usize, tip))
}

use analysis::{Files, Wanted};
use messages::search::Pattern;

use super::hits::{self, MAX_CONTEXT};
use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchText {
    pattern: String,
    regex: Option<bool>,
    ignore_case: Option<bool>,
    whole_word: Option<bool>,
    /// Such as *.py or !tests/
    glob: Option<Vec<String>>,
    path: Option<PathBuf>,
    #[schemars(range(max = MAX_CONTEXT))]
    context: Option<u32>,
    include_ignored: Option<bool>,
    count_only: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
}

const REGEX_SIGNS: [&str; 7] = ["|", ".*", ".+", "\\", "^", "[", "(?"];

impl Tool for SearchText {
    const NAME: &'static str = "search_text";
    const DESCRIPTION: &'static str = "Finds lines that hold literal text, or with `regex` match a pattern. Skips secrets and ignored files.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let may_be_regex = self.regex.is_none() && REGEX_SIGNS.iter().any(|sign| self.pattern.contains(sign));
        let pattern = Pattern {
            text: self.pattern,
            is_regex: self.regex == Some(true),
            ignore_case: self.ignore_case == Some(true),
            whole_word: self.whole_word == Some(true),
        };
        let include_ignored = self.include_ignored == Some(true);
        let files = Files { path: self.path, globs: self.glob.unwrap_or_default(), include_ignored };
        let paging = Some(&self.paging).filter(|_| self.count_only != Some(true));
        let wanted = match paging {
            Some(paging) => Wanted { slice: paging.slice()?, context: self.context.unwrap_or(0) as usize },
            None => Wanted::default(),
        };
        let found = analysis::search_text(cx, &files, pattern, false, wanted).await?;
        let is_empty = found.found.hits.total == 0;
        let mut answer = hits::answer(cx, &files, paging, found, "matching line").await?;
        if is_empty && may_be_regex {
            answer.body += "The pattern was taken as literal text. Pass `regex` for a regular expression.";
        }
        Ok(answer)
    }
}

use analysis::{Context, Spot};
use protocol::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::answer::count;
use super::page::{Paging, Row};
use super::place::Place;
use super::{Answer, Tool, Toolset};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct References {
    #[serde(flatten)]
    place: Place,
    /// Default: true.
    include_declaration: Option<bool>,
    /// Return only the counts.
    count_only: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for References {
    const NAME: &'static str = "lsp_references";
    const TOOLSET: Toolset = Toolset::Lsp;
    const DESCRIPTION: &'static str = "Every use of a symbol, across packages and import aliases, without namesakes, \
        comments or strings. Each text match is checked by the compiler; those it cannot decide are listed as \
        unresolved. Use this instead of grep before changing or deleting code.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let audit = analysis::audit(cx, &self.place.target(cx).await?).await?;
        let is_wanted =
            |spot: &&Spot| self.include_declaration != Some(false) || !audit.declarations.contains(spot);
        let mut spots: Vec<_> = audit.verified.iter().filter(is_wanted).cloned().collect();
        let (total, files) = (spots.len(), spots.chunk_by(|a, b| a.file == b.file).count());
        spots.extend(audit.unresolved.iter().cloned());

        let window = self.paging.window(cx, if self.count_only == Some(true) { &[] } else { &spots })?;
        let verified_here = total.saturating_sub(window.start);
        let mut rows = Row::quoting(cx, window.items).await?;
        for row in rows.iter_mut().skip(verified_here) {
            row.heading = format!("Unresolved in {}", row.heading);
        }
        let mut page = window.fill(cx, rows);
        let unresolved = page.values.split_off(verified_here.min(page.values.len()));

        let mut summary =
            format!("{} to `{}` in {}", count(total, "reference"), audit.name, count(files, "file"));
        if audit.separate_projects > 0 {
            summary += &format!(", leaving out {}", count(audit.separate_projects, "separate checkout"));
        }
        let fields = json!({
            "locations": page.values,
            "unresolved": unresolved,
            "total": total,
            "unresolvedTotal": audit.unresolved.len(),
            "files": files,
            "otherSymbols": audit.tally.other_symbols,
            "commentsAndStrings": audit.tally.comments_and_strings,
            "precision": cx.precision(),
            "cursor": page.cursor,
        });
        Ok(Answer::new(summary, page.text, fields))
    }
}

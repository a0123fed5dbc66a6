//! Semantic JS MCP's audits: a symbol's definition, signature and counts, without the list of uses.

use analysis::Target;

use super::sets;
use crate::tools::lsp::references::Uses;
use crate::tools::prelude::*;

const MAX_SIGNATURE_BYTES: usize = 600;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditSymbol {
    #[serde(flatten)]
    place: Place,
    include_declaration: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditNamed {
    symbol: String,
    /// Part of the defining file's path.
    file_hint: Option<String>,
    include_declaration: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for AuditSymbol {
    const NAME: &'static str = "lsp_audit_symbol";
    const DESCRIPTION: &'static str = "A symbol's definition, signature and counts of uses.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let (row, status) = audit(cx, &self.place.target(cx).await?, self.include_declaration).await?;
        Ok(Answer::new(status, "1 definition".into(), shown!("{}\n{}", row.heading, row.text), row.value))
    }
}

impl Tool for AuditNamed {
    const NAME: &'static str = "lsp_audit_named_symbol";
    const DESCRIPTION: &'static str =
        "The definition, signature and counts of uses of each symbol of a name.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let mut targets = cx.declarations_named(&self.symbol).await?;
        let hint = protocol::all_slashed(self.file_hint.unwrap_or_default().as_ref()).to_lowercase();
        targets.retain(|target| protocol::all_slashed(&target.spot.file).to_lowercase().contains(&hint));
        let window = self.paging.window(cx, &targets)?;
        let mut rows = Vec::new();
        for target in window.items {
            match audit(cx, target, self.include_declaration).await {
                // The page's cursor leads to the rest.
                Err(error) if cx.is_late() && !rows.is_empty() => {
                    cx.add_gap(format!("Not every definition was audited: {}.", error.message));
                    break;
                }
                audited => rows.push(audited?.0),
            }
        }
        let page = window.fill(cx, rows);
        let fields = json!({"definitions": page.values, "total": targets.len(), "cursor": page.cursor});
        let status = cx.declarations_status(targets.len()).await?;
        Ok(Answer::new(status, count(targets.len(), "definition"), page.text, fields))
    }
}

async fn audit(cx: &Context, target: &Target, include_declaration: Option<bool>) -> Result<(Row, Status)> {
    let uses = Uses::of(cx, target, include_declaration).await?;
    let hover = analysis::hover(cx, target).await?;
    let code = hover
        .as_str()
        .lines()
        .skip_while(|line| line.starts_with("```"))
        .take_while(|line| !line.starts_with("```"));
    let signature =
        Shown::line(code.map(str::trim).collect::<Vec<_>>().join(" ")).clipped(MAX_SIGNATURE_BYTES);
    let mut fields: Value = uses.counts(cx);
    let set_id = Shown::line(sets::references_id(cx, &uses));
    (fields["signature"], fields["referenceSetId"]) = (json!(signature), json!(set_id));
    let text = shown!("{}\n    {}\n    referenceSetId: {}", signature, uses.summary(), set_id);
    let row = Row::at(cx, uses.ledger.declarations().first().unwrap_or(&target.spot), text, fields);
    Ok((row, uses.ledger.status()))
}

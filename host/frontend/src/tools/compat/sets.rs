//! Semantic JS MCP pages through a stored set. Here a set's id holds the call that makes the list and
//! the list's digest, so nothing is stored and nothing expires.

use analysis::Spot;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::tools::lsp::references::Uses;
use crate::tools::prelude::*;

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase")]
#[expect(dead_code, reason = "only its schema is used")]
pub struct ReferencePage {
    reference_set_id: String,
    #[schemars(flatten)]
    paging: Paging,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase")]
#[expect(dead_code, reason = "only its schema is used")]
pub struct CallPage {
    call_hierarchy_set_id: String,
    #[schemars(flatten)]
    paging: Paging,
}

/// Serves the names that count a set of references or page through a part of it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReferenceSet {
    #[serde(flatten)]
    place: Place,
    include_declaration: Option<bool>,
    /// With none, only the counts are given.
    verified: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ReferenceSet {
    const NAME: &'static str = "lsp_count_references";
    const DESCRIPTION: &'static str = "Counts a symbol's uses.";

    async fn run(self, cx: &Context) -> Result<Answer> {
        let uses = Uses::of(cx, &self.place.target(cx).await?, self.include_declaration).await?;
        let part = match self.verified {
            Some(true) => 0..uses.verified,
            Some(false) => uses.verified..uses.spots.len(),
            None => 0..0,
        };
        Ok(with_references(cx, uses.answer(cx, part, &self.paging).await?, &uses))
    }
}

pub fn with_references(cx: &Context, answer: Answer, uses: &Uses) -> Answer {
    answer.with_field("referenceSetId", references_id(cx, uses).into())
}

pub fn with_calls(cx: &Context, answer: Answer, spot: &Spot, arguments: Value, digest: u32) -> Answer {
    answer.with_field("callHierarchySetId", id(cx, spot, arguments, digest).into())
}

pub fn references_id(cx: &Context, uses: &Uses) -> String {
    id(cx, &uses.anchor, json!({"includeDeclaration": uses.include_declaration}), uses.digest)
}

fn id(cx: &Context, spot: &Spot, mut arguments: Value, digest: u32) -> String {
    let at = cx.location(spot);
    let root = cx.root_of(&spot.file).filter(|_| cx.roots().len() == 1);
    let file =
        root.and_then(|root| spot.file.strip_prefix(root).ok()).unwrap_or(&spot.file).to_string_lossy();
    (arguments["file"], arguments["line"], arguments["column"]) =
        (json!(analysis::with_cell(file, at.cell)), json!(at.line), json!(at.column));
    URL_SAFE_NO_PAD.encode(json!([arguments, digest]).to_string())
}

/// Replaces a set's id with the arguments that it stands for.
pub fn open(mut given: Arguments) -> Result<Arguments> {
    let id = given.remove("referenceSetId").or_else(|| given.remove("callHierarchySetId"));
    let decoded = id.and_then(|id| URL_SAFE_NO_PAD.decode(id.as_str()?).ok());
    let (arguments, digest): (Arguments, u32) =
        decoded.and_then(|json| serde_json::from_slice(&json).ok()).ok_or_else(|| {
            Code::InvalidArgument
                .because("the set's id is not one that glovebox gave. Ask for the references or calls again")
        })?;
    let cursor = given.get("cursor").and_then(Value::as_str).unwrap_or("0");
    if !cursor.contains('-') {
        given.insert("cursor".into(), format!("{cursor}-{digest:08x}").into());
    }
    given.extend(arguments);
    Ok(given)
}

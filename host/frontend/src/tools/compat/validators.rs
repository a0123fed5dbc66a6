//! The arguments of Project Scope's validators.
#![expect(dead_code, reason = "only their schemas are used")]

use schemars::JsonSchema;

use crate::tools::findings::Strictness;

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase")]
pub struct Sql {
    query: String,
    allowed_keywords: Option<Vec<String>>,
    #[schemars(flatten)]
    strictness: Strictness,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase")]
pub struct FilePath {
    file_path: String,
    project_root: Option<String>,
    #[schemars(flatten)]
    strictness: Strictness,
}

#[derive(JsonSchema)]
pub struct Content {
    content: String,
    #[schemars(flatten)]
    strictness: Strictness,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase")]
pub struct Prompt {
    content: String,
    use_guard_model: Option<bool>,
    #[schemars(flatten)]
    strictness: Strictness,
}

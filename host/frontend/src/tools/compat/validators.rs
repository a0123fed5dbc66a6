//! Project Scope's validators.

use messages::scan::{InputKind, ValidateInput};

use crate::tools::prelude::*;
use crate::tools::scan::findings::Strictness;
use crate::tools::scan::validate_input::validate;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sql {
    query: String,
    allowed_keywords: Option<Vec<String>>,
    #[serde(flatten)]
    strictness: Strictness,
}

impl Tool for Sql {
    const NAME: &'static str = "validate_sql_query";
    const DESCRIPTION: &'static str = "Checks SQL for injection.";

    fn needs_root(_: &Arguments) -> bool {
        false
    }

    async fn run(self, cx: &Context) -> Result<Answer> {
        let (text, kind, allowed) =
            (self.query, Some(InputKind::Sql), self.allowed_keywords.unwrap_or_default());
        validate(cx, ValidateInput { text, kind, allowed, ..Default::default() }, self.strictness).await
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FilePath {
    file_path: String,
    project_root: Option<String>,
    #[serde(flatten)]
    strictness: Strictness,
}

impl Tool for FilePath {
    const NAME: &'static str = "validate_file_path";
    const DESCRIPTION: &'static str = "Checks a path for traversal.";

    fn needs_root(_: &Arguments) -> bool {
        false
    }

    async fn run(self, cx: &Context) -> Result<Answer> {
        let (text, kind, project_root) = (self.file_path, Some(InputKind::Path), self.project_root);
        validate(cx, ValidateInput { text, kind, project_root, ..Default::default() }, self.strictness).await
    }
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
pub struct Content {
    content: String,
    #[schemars(flatten)]
    strictness: Strictness,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase")]
#[expect(dead_code, reason = "only its schema is used")]
pub struct Prompt {
    content: String,
    use_guard_model: Option<bool>,
    #[schemars(flatten)]
    strictness: Strictness,
}

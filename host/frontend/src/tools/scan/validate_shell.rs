use messages::scan::{InputKind, ValidateInput};

use super::findings::Strictness;
use super::validate_input::validate;
use crate::tools::prelude::*;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ValidateShell {
    input: String,
    allowed_commands: Option<Vec<String>>,
    #[serde(flatten)]
    strictness: Strictness,
}

impl Tool for ValidateShell {
    const NAME: &'static str = "validate_shell_input";
    const DESCRIPTION: &'static str = "Parses a shell command and explains the risk of running it.";

    fn needs_root(_: &Arguments) -> bool {
        false
    }

    async fn run(self, cx: &Context) -> Result<Answer> {
        let allowed = self.allowed_commands.unwrap_or_default();
        let request = ValidateInput {
            text: self.input,
            kind: Some(InputKind::Shell),
            allowed,
            ..ValidateInput::default()
        };
        validate(cx, request, self.strictness).await
    }
}

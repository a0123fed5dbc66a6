//! The arguments that point at a symbol.

use std::path::PathBuf;

use analysis::{Context, Target};
use protocol::Result;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Place {
    /// Absolute, or relative to the root.
    file: Option<PathBuf>,
    /// From 1.
    #[schemars(range(min = 1))]
    line: Option<u32>,
    /// From 1, in UTF-16 units.
    #[schemars(range(min = 1))]
    column: Option<u32>,
    /// `name` or `Class.name`, instead of a position. Alone, it searches the workspace.
    symbol: Option<String>,
}

impl Place {
    pub async fn target(self, cx: &Context) -> Result<Target> {
        let Self { file, line, column, symbol } = self;
        cx.target(&analysis::Place { file, line, column, symbol }).await
    }
}

/// How a summary names what was asked about.
pub fn subject(cx: &Context, target: &Target) -> String {
    target.name.as_ref().map_or_else(|| cx.describe(&target.spot), |name| format!("`{name}`"))
}

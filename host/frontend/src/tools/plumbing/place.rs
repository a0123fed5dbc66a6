//! The arguments that point at a symbol.

use std::path::PathBuf;

use analysis::{Context, Target};
use protocol::{Result, Shown};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Place {
    file: Option<PathBuf>,
    #[schemars(range(min = 1))]
    line: Option<u32>,
    #[schemars(range(min = 1))]
    column: Option<u32>,
    /// Name or Class.name; `file` narrows it.
    symbol: Option<String>,
}

impl Place {
    pub fn is_empty(&self) -> bool {
        self.file.is_none() && !self.names_a_part()
    }

    /// The file, if nothing narrows it.
    pub fn whole_file(&self) -> Option<PathBuf> {
        self.file.clone().filter(|_| !self.names_a_part())
    }

    fn names_a_part(&self) -> bool {
        self.line.or(self.column).is_some() || self.symbol.is_some()
    }

    pub async fn target(self, cx: &Context) -> Result<Target> {
        cx.target(&self.into()).await
    }
}

impl From<Place> for analysis::Place {
    fn from(Place { file, line, column, symbol }: Place) -> Self {
        Self { file, line, column, symbol }
    }
}

/// How a summary names what was asked about.
pub fn subject(cx: &Context, target: &Target) -> Shown {
    Shown::line(target.name.as_ref().map_or_else(|| cx.describe(&target.spot), |name| format!("`{name}`")))
}

//! How to make a server that only publishes diagnostics check a document now.

use std::path::Path;

use protocol::uri;
use serde::Deserialize;
use serde_json::{Value, json};

/// A request that the server answers once it has published the document's diagnostics.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub request: String,
    /// `$uri` stands for the document.
    params: Value,
}

impl Check {
    pub fn params(&self, document: &Path) -> Value {
        policies::fill(&self.params, &json!({"uri": uri::from_path(document)})).unwrap_or_default()
    }
}

//! What a tool's file needs to declare its arguments and build its answer.

pub use std::path::PathBuf;

pub use analysis::{Context, Covered, Status};
pub use protocol::{Code, Result, Shown};
pub use schemars::JsonSchema;
pub use serde::Deserialize;
pub use serde_json::{Value, json};

pub use super::Arguments;
pub(super) use super::Tool;
pub use super::plumbing::answer::{Answer, count, indent, leaving_out, word};
pub use super::plumbing::page::{Paging, Row};
pub use super::plumbing::place::{Place, subject};

//! The scanner's vocabulary, and the requests that the `scan` policy serves.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Category {
    AutoRun,
    AgentInstruction,
    HiddenText,
    Secret,
    Workflow,
    Link,
    Injection,
    Diagnostic,
    Policy,
}

/// Moves only warnings: a higher one reports more of them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sensitivity {
    Low,
    #[default]
    Medium,
    High,
}

/// Where a value given at run time is bound, which decides the rules that it gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InputKind {
    Sql,
    Markup,
    Template,
    Path,
    Prompt,
    Shell,
}

//! Other servers' tool names. They can always be called, and the `compat` toolset lists them.

mod audit;
mod git_branch_status;
mod git_show_changes;
pub mod sets;
pub mod spellings;
mod text_matches;
mod validators;

use audit::{AuditNamed, AuditSymbol};
use protocol::Result;
use schemars::JsonSchema;
use serde_json::Value;
use sets::{CallPage, ReferencePage, ReferenceSet};

use super::Toolset::{Compat, Git, Lsp, Scan};
use super::lsp::call_hierarchy::CallHierarchy;
use super::scan::validate_input::ValidateInput;
use super::{Arguments, Registration, Schema, entry};

pub fn tools() -> impl Iterator<Item = Registration> {
    let (references, validate) = (|| entry::<ReferenceSet>(Lsp), || entry::<ValidateInput>(Scan));
    let tools = [
        entry::<git_branch_status::GitBranchStatus>(Git),
        entry::<git_show_changes::GitShowChanges>(Git),
        entry::<text_matches::CountTextMatches>(Lsp),
        entry::<AuditSymbol>(Lsp),
        entry::<AuditNamed>(Lsp),
        entry::<AuditNamed>(Lsp).named("lsp_count_named_symbol", "Counts the uses of each symbol of a name."),
        references().taking::<AuditSymbol>(Ok),
        references()
            .named("lsp_reference_page", "A page of verified uses.")
            .taking::<ReferencePage>(|given| Ok(with(sets::open(given)?, "verified", true))),
        references()
            .named("lsp_unresolved_reference_page", "A page of unresolved matches.")
            .taking::<ReferencePage>(|given| Ok(with(sets::open(given)?, "verified", false))),
        entry::<CallHierarchy>(Lsp)
            .named("lsp_call_hierarchy_page", "A page of calls.")
            .taking::<CallPage>(sets::open),
        entry::<validators::Sql>(Scan),
        entry::<validators::FilePath>(Scan),
        validate()
            .named("detect_template_injection", "Checks text for template injection.")
            .taking::<validators::Content>(|given| validating(given, "template")),
        validate()
            .named("detect_prompt_injection", "Checks text for prompt injection.")
            .taking::<validators::Prompt>(|given| validating(given, "prompt")),
    ];
    tools.into_iter().map(|tool| Registration { toolset: Compat, ..tool })
}

impl Registration {
    fn named(self, name: &'static str, description: &'static str) -> Self {
        Self { name, description, ..self }
    }

    /// Takes arguments with the schema of `Given`, which `adapt` turns into the tool's own.
    fn taking<Given: JsonSchema>(self, adapt: fn(Arguments) -> Result<Arguments>) -> Self {
        Self { schema: Schema::of::<Given>, adapt, ..self }
    }
}

fn validating(mut given: Arguments, kind: &str) -> Result<Arguments> {
    let input = given.remove("content");
    Ok(with(with(given, "input", input), "kind", kind))
}

fn with(mut given: Arguments, name: &str, value: impl Into<Value>) -> Arguments {
    given.insert(name.into(), value.into());
    given
}

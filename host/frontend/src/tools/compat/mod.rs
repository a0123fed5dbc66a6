//! Other servers' tool names. They can always be called, and the `compat` toolset lists them.

mod audit;
pub mod sets;
mod text_matches;
mod validators;

use protocol::Result;
use schemars::JsonSchema;
use serde_json::{Value, json};

use super::call_hierarchy::CallHierarchy;
use super::references::References;
use super::validate_input::ValidateInput;
use super::{Arguments, Entry, Schema, Tool, Toolset, entry};
use audit::{AuditNamed, AuditSymbol};

pub fn aliases() -> Vec<Entry> {
    vec![
        entry::<text_matches::CountTextMatches>(),
        entry::<AuditSymbol>(),
        entry::<AuditNamed>(),
        alias::<AuditNamed, AuditNamed>(
            "lsp_count_named_symbol",
            "Counts the uses of each symbol of a name.",
            Ok,
        ),
        alias::<References, AuditSymbol>("lsp_count_references", "Counts a symbol's uses.", |given| {
            with(given, json!({"countOnly": true}))
        }),
        alias::<References, sets::ReferencePage>("lsp_reference_page", "A page of verified uses.", |given| {
            with(sets::open(given)?, json!({"only": "verified"}))
        }),
        alias::<References, sets::ReferencePage>(
            "lsp_unresolved_reference_page",
            "A page of unresolved matches.",
            |given| with(sets::open(given)?, json!({"only": "unresolved"})),
        ),
        alias::<CallHierarchy, sets::CallPage>("lsp_call_hierarchy_page", "A page of calls.", sets::open),
        alias::<ValidateInput, validators::Sql>("validate_sql_query", "Checks SQL for injection.", |given| {
            validating(given, "query", "sql")
        }),
        alias::<ValidateInput, validators::FilePath>(
            "validate_file_path",
            "Checks a path for traversal.",
            |given| validating(given, "filePath", "path"),
        ),
        alias::<ValidateInput, validators::Content>(
            "detect_template_injection",
            "Checks text for template injection.",
            |given| validating(given, "content", "template"),
        ),
        alias::<ValidateInput, validators::Prompt>(
            "detect_prompt_injection",
            "Checks text for prompt injection.",
            |given| validating(given, "content", "prompt"),
        ),
    ]
}

fn validating(mut given: Arguments, spelling: &str, kind: &str) -> Result<Arguments> {
    let input = given.remove(spelling);
    with(given, json!({"input": input, "kind": kind}))
}

/// Runs `Target` on arguments that have the schema of `Given`.
fn alias<Target: Tool, Given: JsonSchema>(
    name: &'static str,
    description: &'static str,
    adapt: fn(Arguments) -> Result<Arguments>,
) -> Entry {
    Entry {
        name,
        description,
        toolset: Toolset::Compat,
        schema: Schema::of::<Given>,
        adapt,
        ..entry::<Target>()
    }
}

fn with(mut given: Arguments, fixed: Value) -> Result<Arguments> {
    given.extend(fixed.as_object().cloned().unwrap_or_default());
    Ok(given)
}

//! Placeholders in a policy's text and settings.

use serde::Deserialize;
use serde_json::Value;

/// Text in which `${name}` stands for a variable. `${?name}` needs one too, and stands for nothing.
#[derive(Debug, Clone, Deserialize)]
#[serde(transparent)]
pub struct Template(pub String);

impl Template {
    /// `None` if a variable has no value. Whatever holds the text is then left out.
    pub fn fill(&self, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
        let (mut filled, mut rest) = (String::new(), self.0.as_str());
        while let Some((before, after)) = rest.split_once("${") {
            let (name, after) = after.split_once('}')?;
            filled += before;
            let value = variable(name.trim_start_matches('?'))?;
            filled += if name.starts_with('?') { "" } else { &value };
            rest = after;
        }
        Some(filled + rest)
    }

    pub fn filled(&self, variables: &Value) -> Option<String> {
        self.fill(|name| variables[name].as_str().map(str::to_owned))
    }
}

/// A setting with each `"$name"` replaced by that variable's value of any type, and each `${name}` in
/// a string by its text. What names a variable without a value is left out.
pub fn fill(value: &Value, variables: &Value) -> Option<Value> {
    match value {
        Value::String(text) => match text.strip_prefix('$').filter(|name| !name.starts_with('{')) {
            Some(name) => Some(variables[name].clone()).filter(|value| !value.is_null()),
            None => Template(text.clone()).filled(variables).map(Value::from),
        },
        Value::Array(items) => Some(items.iter().filter_map(|item| fill(item, variables)).collect()),
        Value::Object(fields) => Some(
            fields.iter().filter_map(|(key, value)| Some((key.clone(), fill(value, variables)?))).collect(),
        ),
        other => Some(other.clone()),
    }
}

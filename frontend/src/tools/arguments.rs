//! Flat schemas, which every host accepts, and arguments checked against them.

use protocol::{Code, Error, Result};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub type Arguments = Map<String, Value>;

/// Other servers' spellings of an argument. The first that a tool has applies.
const SPELLINGS: [(&str, &str); 15] = [
    ("command", "input"),
    ("text", "input"),
    ("content", "input"),
    ("maxDefinitions", "limit"),
    ("maxResults", "limit"),
    ("pageSize", "limit"),
    ("maxCount", "limit"),
    ("filePath", "file"),
    ("symbolName", "symbol"),
    ("oldName", "symbol"),
    ("sourceFile", "file"),
    ("variableName", "symbol"),
    ("functionName", "name"),
    ("path", "file"),
    ("path", FOCUS),
];
/// Other servers' bounds on their search, where ours covers the workspace, and a token for a remote model.
const IGNORED: [&str; 3] = ["crossWorkspace", "maxCandidates", "huggingfaceToken"];
/// Every tool takes this without listing it: a directory that narrows relative paths and searches.
pub const FOCUS: &str = "root";

pub struct Schema {
    pub listed: Map<String, Value>,
    properties: Map<String, Value>,
}

impl Schema {
    pub fn of<T: JsonSchema>() -> Self {
        let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
        let generated = settings.into_generator().into_root_schema_for::<T>().to_value();
        let Value::Object(mut schema) = generated else { unreachable!("a struct's schema is an object") };
        schema.retain(|key, _| ["type", "properties", "required"].contains(&key.as_str()));
        let properties = schema.entry("properties").or_insert_with(|| Map::new().into());
        for property in properties.as_object_mut().into_iter().flat_map(Map::values_mut) {
            flatten(property);
        }
        // An argument marked `unlisted` is accepted for another server's callers, but not offered.
        let mut checked = Map::new();
        if let Value::Object(listed) = properties {
            listed.retain(|name, property| {
                let is_listed = property.as_object_mut().is_none_or(|keys| keys.remove("unlisted").is_none());
                checked.insert(name.clone(), property.clone());
                is_listed
            });
        }
        // Bounds are checked, but would only swell the list that every host loads.
        for property in
            properties.as_object_mut().into_iter().flat_map(Map::values_mut).filter_map(Value::as_object_mut)
        {
            property.remove("minimum");
        }
        Self { listed: schema, properties: checked }
    }

    /// Returns the arguments in our spelling, without nulls.
    pub fn check(&self, given: Arguments) -> Result<Arguments> {
        let properties = &self.properties;
        let is_given = |key: &str| given.get(key).is_some_and(|value| !value.is_null());
        // Beside a file, `path` is the repository.
        let has_file = is_given("file") || is_given("filePath") || is_given("sourceFile");
        let takes = |key: &&str| properties.contains_key(*key) || *key == FOCUS;
        let mut arguments = Arguments::new();
        for (spelled, value) in
            given.iter().filter(|(key, _)| is_given(key) && !IGNORED.contains(&key.as_str()))
        {
            let ours = SPELLINGS
                .iter()
                .filter(|&&pair| pair.0 == spelled && !(has_file && pair == ("path", "file")));
            let Some(key) = [spelled.as_str()].into_iter().chain(ours.map(|pair| pair.1)).find(takes) else {
                return Err(self.invalid(format!("there is no argument `{spelled}`")));
            };
            let text = serde_json::json!({"type": "string"});
            let property = properties.get(key).unwrap_or(&text);
            if let Some(wanted) = mismatch(property, value) {
                return Err(Code::InvalidArgument
                    .because(format!("`{spelled}` must be {wanted}, not {}", brief(value))));
            }
            if arguments.insert(key.into(), value.clone()).is_some_and(|earlier| earlier != *value) {
                return Err(Code::InvalidArgument
                    .because(format!("`{key}` is given twice, in two spellings. Give one")));
            }
        }
        let mut required = self
            .listed
            .get("required")
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        match required.find(|key| !arguments.contains_key(*key)) {
            Some(missing) => Err(self.invalid(format!("`{missing}` is missing"))),
            None => Ok(arguments),
        }
    }

    fn invalid(&self, cause: String) -> Error {
        let known: Vec<_> = self.properties.keys().map(String::as_str).collect();
        Code::InvalidArgument.because(format!("{cause}. This tool takes {}", known.join(", ")))
    }
}

/// An optional argument is simply not required: some hosts drop a tool whose schema has a union.
fn flatten(property: &mut Value) {
    let Value::Object(property) = property else { return };
    property.retain(|key, value| key != "format" && !value.is_null());
    if let Some(Value::Array(types)) = property.get("type") {
        property.insert("type".into(), types[0].clone());
    }
    if let Some(Value::Array(choices)) = property.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(Value::String(description)) = property.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}

/// What the value should have been, if it is not.
fn mismatch(property: &Value, value: &Value) -> Option<String> {
    if let Some(choices) = property["enum"].as_array() {
        let listed = || choices.iter().map(Value::to_string).collect::<Vec<_>>().join(", ");
        return (!choices.contains(value)).then(|| format!("one of {}", listed()));
    }
    let (low, high) =
        (property["minimum"].as_u64().unwrap_or(0), property["maximum"].as_u64().unwrap_or(u32::MAX.into()));
    let (fits, wanted) = match property["type"].as_str()? {
        "integer" => (
            value.as_u64().is_some_and(|n| (low..=high).contains(&n)),
            format!("a whole number from {low} to {high}"),
        ),
        "boolean" => (value.is_boolean(), "true or false".into()),
        "array" => (
            value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
            "a list of strings".into(),
        ),
        _ => (value.is_string(), "a string".into()),
    };
    (!fits).then_some(wanted)
}

fn brief(value: &Value) -> protocol::Shown {
    protocol::Shown::line(value).clipped(60)
}

pub fn parse<T: DeserializeOwned>(arguments: Arguments) -> Result<T> {
    serde_json::from_value(arguments.into()).map_err(|error| Code::InvalidArgument.because(error))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tools::{ALL, find};

    fn check(tool: &str, arguments: Value) -> Result<Value, String> {
        let checked = (find(tool, &[]).unwrap().schema)().check(arguments.as_object().unwrap().clone());
        checked.map(Value::from).map_err(|error| error.message)
    }

    #[test]
    fn every_schema_is_flat() {
        for tool in ALL.iter() {
            for (name, property) in &(tool.schema)().properties {
                let known = ["type", "description", "enum", "minimum", "maximum", "default", "items"];
                assert!(
                    property.as_object().unwrap().keys().all(|key| known.contains(&key.as_str())),
                    "{name}: {property}"
                );
                assert!(property["type"].is_string(), "{name}: {property}");
            }
        }
    }

    #[test]
    fn other_spellings_and_nulls_are_accepted() {
        let given =
            json!({"file": "a.ts", "symbol": null, "pageSize": 5, "crossWorkspace": true, "root": "/r"});
        assert_eq!(check("lsp_references", given), Ok(json!({"file": "a.ts", "limit": 5, "root": "/r"})));
    }

    #[test]
    fn path_is_the_file_unless_one_is_given() {
        assert_eq!(check("lsp_diagnostics", json!({"path": "src"})), Ok(json!({"file": "src"})));
        assert_eq!(
            check("lsp_hover", json!({"path": "/r", "filePath": "a"})),
            Ok(json!({"root": "/r", "file": "a"}))
        );
    }

    #[test]
    fn a_bad_argument_is_named() {
        let message = |tool, arguments| check(tool, arguments).unwrap_err();
        assert!(
            message("lsp_hover", json!({"line": "3"})).starts_with("`line` must be a whole number from 1")
        );
        assert!(
            message("lsp_hover", json!({"lines": 3}))
                .starts_with("there is no argument `lines`. This tool takes")
        );
        assert!(message("lsp_definition", json!({"kind": "x"})).contains("one of \"definition\""));
        assert!(message("lsp_document_symbols", json!({})).starts_with("`file` is missing"));
    }
}

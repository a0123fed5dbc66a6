//! Flat schemas, which every host accepts, and arguments checked against them.

use protocol::{Code, Error, Result};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use super::spelling::FOCUS;
use super::spelling::{is_ignored, our_name, our_value, unpack_place};

pub type Arguments = Map<String, Value>;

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
        let mut checked = Map::new();
        if let Value::Object(listed) = schema.entry("properties").or_insert_with(|| Map::new().into()) {
            listed.retain(|name, property| {
                let Value::Object(property) = property else { return true };
                flatten(property);
                // Such an argument is accepted, but not offered.
                let is_listed = property.remove("unlisted").is_none();
                checked.insert(name.clone(), property.clone().into());
                // It is checked, but would only swell the list that every host loads.
                property.remove("minimum");
                is_listed
            });
        }
        Self { listed: schema, properties: checked }
    }

    /// Returns the arguments in our spelling, without nulls.
    pub fn check(&self, mut given: Arguments) -> Result<Arguments> {
        given.retain(|name, value| !value.is_null() && !is_ignored(name));
        let ours: Vec<_> = self.properties.keys().map(String::as_str).chain([FOCUS]).collect();
        if ours.contains(&"column") {
            unpack_place(&mut given);
        }
        let text = serde_json::json!({"type": "string"});
        let mut arguments = Arguments::new();
        for (spelled, value) in &given {
            let key = our_name(spelled, &ours, &given)
                .ok_or_else(|| self.invalid(format!("there is no argument `{spelled}`")))?;
            let property = self.properties.get(key).unwrap_or(&text);
            let value = our_value(key, property, value);
            if let Some(wanted) = mismatch(property, &value) {
                return Err(Code::InvalidArgument
                    .because(format!("`{spelled}` must be {wanted}, not {}", brief(&value))));
            }
            if arguments.insert(key.into(), value.clone()).is_some_and(|earlier| earlier != value) {
                return Err(self.invalid(format!("`{key}` is given twice, in two spellings")));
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
fn flatten(property: &mut Map<String, Value>) {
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
    fn an_agents_guesses_are_understood() {
        for (tool, given, meant) in [
            (
                "refactor_rename",
                json!({"name": "a()", "new_name": "b"}),
                json!({"symbol": "a", "newName": "b"}),
            ),
            ("lsp_workspace_symbols", json!({"symbol": "a"}), json!({"query": "a"})),
            (
                "search_text",
                json!({"query": "a()", "glob": "*.py"}),
                json!({"pattern": "a()", "glob": ["*.py"]}),
            ),
            (
                "lsp_call_hierarchy",
                json!({"direction": "callers", "depth": 2}),
                json!({"direction": "incoming", "maxDepth": 2}),
            ),
            ("lsp_hover", json!({"file": "a.ts:3:7"}), json!({"file": "a.ts", "line": 3, "column": 7})),
            ("lsp_hover", json!({"symbol": "a.ts:Cart.add"}), json!({"file": "a.ts", "symbol": "Cart.add"})),
            ("lsp_hover", json!({"symbol": "Cart::add"}), json!({"symbol": "Cart::add"})),
            ("read_code", json!({"file": "a.ts:3"}), json!({"file": "a.ts", "startLine": 3})),
            ("read_code", json!({"file": "a.log:12"}), json!({"file": "a.log:12"})),
            ("read_code", json!({"symbol": "F.operator()"}), json!({"symbol": "F.operator()"})),
            ("find_dead_code", json!({"file": "a.ts"}), json!({"path": "a.ts"})),
        ] {
            assert_eq!(check(tool, given), Ok(meant));
        }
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

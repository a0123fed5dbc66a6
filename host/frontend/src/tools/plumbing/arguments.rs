//! Flat schemas, which every host accepts, and arguments checked against them.

use protocol::{Code, Error, Result};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use super::spelling::FOCUS;
use super::spelling::{is_ignored, our_name, our_value, pack_cell, unpack_place, unpack_symbols};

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

    /// Returns the arguments in our spelling, without the optional ones that were left blank.
    pub fn check(&self, mut given: Arguments) -> Result<Arguments> {
        given.retain(|name, value| !value.is_null() && !is_ignored(name));
        let ours: Vec<_> = self.properties.keys().map(String::as_str).chain([FOCUS]).collect();
        self.drop_blanks(&mut given, &ours);
        if ours.contains(&"symbols") {
            unpack_symbols(&mut given);
        }
        pack_cell(&mut given);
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
        match self.required().find(|key| !arguments.contains_key(*key)) {
            Some(missing) => Err(self.invalid(format!("`{missing}` is missing"))),
            None => Ok(arguments),
        }
    }

    fn required(&self) -> impl Iterator<Item = &str> {
        self.listed.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    /// Models fill in the arguments that they have no use for. An empty `content` must not stand in for
    /// a file and pass its scan. A required argument means what it says, so a search for a space works.
    fn drop_blanks(&self, given: &mut Arguments, ours: &[&str]) {
        for items in given.values_mut().filter_map(Value::as_array_mut) {
            items.retain(|item| !is_blank(item));
        }
        let (blank, filled): (Arguments, Arguments) =
            std::mem::take(given).into_iter().partition(|(_, value)| is_blank(value));
        let is_filled = |key| filled.keys().any(|spelled| our_name(spelled, ours, &filled) == Some(key));
        let is_meant = |(spelled, value): &(String, Value)| {
            let Some(key) = our_name(spelled, ours, &filled).filter(|key| !is_filled(*key)) else {
                return false;
            };
            let is_valid_zero = |property| value.is_number() && mismatch(property, value).is_none();
            self.required().any(|required| required == key)
                || self.properties.get(key).is_some_and(is_valid_zero)
        };
        given.extend(blank.into_iter().filter(is_meant));
        given.extend(filled);
    }

    fn invalid(&self, cause: String) -> Error {
        let known: Vec<_> = self.properties.keys().map(String::as_str).collect();
        Code::InvalidArgument.because(format!("{cause}. This tool takes {}", known.join(", ")))
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(_) => false,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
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
    fn a_blank_optional_argument_of_any_tool_is_not_given() {
        for tool in ALL.iter() {
            let schema = (tool.schema)();
            let example = |key: &str| match &schema.properties[key] {
                property if property["enum"].is_array() => property["enum"][0].clone(),
                property if property["type"] == "integer" => json!(1),
                property if property["type"] == "array" => json!(["x"]),
                _ => json!("x"),
            };
            let needed: Arguments = schema.required().map(|key| (key.into(), example(key))).collect();
            for blank in [json!(""), json!(" \n"), json!(0), json!(null), json!([]), json!([""]), json!({})] {
                let names = schema.properties.keys().map(String::as_str).chain([FOCUS, "path", "text"]);
                let mut given: Arguments = names.map(|name| (name.into(), blank.clone())).collect();
                given.extend(needed.clone());
                let mut checked = schema.check(given).unwrap();
                checked.retain(|key, value| !(*value == 0 && schema.properties[key]["minimum"] == 0));
                assert_eq!(checked, needed, "{}: {blank}", tool.name);
            }
        }
    }

    #[test]
    fn a_blank_that_means_something_is_kept() {
        let search = json!({"pattern": " ", "context": 0, "regex": false});
        assert_eq!(check("search_text", search.clone()), Ok(search));
        assert_eq!(check("validate_input", json!({"input": ""})), Ok(json!({"input": ""})));
        assert_eq!(
            check("validate_shell_input", json!({"input": "", "command": "ls"})),
            Ok(json!({"input": "ls"}))
        );
        assert_eq!(check("lsp_diagnostics", json!({"file": "", "path": "src"})), Ok(json!({"file": "src"})));
        let selection = json!({"file": "a.ts", "startLine": 0, "endLine": 1, "name": "f"});
        assert!(check("refactor_extract_function", selection).unwrap_err().contains("from 1"));
    }

    #[test]
    fn what_a_host_adds_for_itself_is_ignored() {
        assert_eq!(check("git_status", json!({"wait_for_previous": true})), Ok(json!({})));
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
            (
                "read_code",
                json!({"symbol": "a, B.c", "ref": "main"}),
                json!({"symbols": ["a", "B.c"], "revision": "main"}),
            ),
            ("read_code", json!({"symbol": ["a"]}), json!({"symbols": ["a"]})),
            ("get_repo_structure", json!({"pattern": "*.py"}), json!({"glob": ["*.py"]})),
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

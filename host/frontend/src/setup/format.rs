//! Reads a configuration file as data, and changes one value while keeping all other text.

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item, Table, TableLike};

#[derive(Debug, Clone, Copy)]
pub enum Format {
    Json,
    Toml,
    Yaml,
}

impl Format {
    /// A file that is empty, or all comments, has no keys.
    pub fn read(self, text: &str) -> Result<Map<String, Value>> {
        let keys: Option<_> = match self {
            Self::Json => serde_json::from_value(json_tree(text)?.to_serde_value().into())?,
            Self::Toml => toml::from_str(text).map(Some)?,
            Self::Yaml => serde_norway::from_str(text)?,
        };
        Ok(keys.unwrap_or_default())
    }

    /// Sets or removes `key`, in the mapping that `parents` lead to.
    pub fn put(self, text: &str, parents: &[&str], key: &str, value: Option<&Value>) -> Result<String> {
        match self {
            Self::Json => put_json(text, parents, key, value),
            Self::Toml => put_toml(text, parents, key, value),
            Self::Yaml => put_yaml(text, parents, key, value),
        }
    }
}

/// Hosts take comments and trailing commas, and nothing else beyond JSON.
fn json_tree(text: &str) -> Result<CstRootNode> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    Ok(CstRootNode::parse(text, &options)?)
}

fn put_json(text: &str, parents: &[&str], key: &str, value: Option<&Value>) -> Result<String> {
    let tree = json_tree(text)?;
    let object =
        parents.iter().fold(tree.object_value_or_set(), |object, key| object.object_value_or_set(key));
    match (object.get(key), value.map(json_input)) {
        (Some(property), Some(value)) => property.set_value(value),
        (Some(property), None) => property.remove(),
        (None, value) => drop(value.map(|value| object.append(key, value))),
    }
    Ok(tree.to_string())
}

fn json_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(json_input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), json_input(value))).collect(),
        ),
    }
}

fn put_toml(text: &str, parents: &[&str], key: &str, value: Option<&Value>) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for parent in parents {
        table = table.get_mut(parent).and_then(Item::as_table_like_mut).context("a table is missing")?;
    }
    match value {
        Some(value) => drop(table.insert(key, toml_item(value)?)),
        None => drop(table.remove(key)),
    }
    Ok(document.to_string())
}

fn toml_item(value: &Value) -> Result<Item> {
    // JSON's strings, numbers and lists are TOML's too.
    let Value::Object(fields) = value else {
        return Ok(toml_edit::value(value.to_string().parse::<toml_edit::Value>()?));
    };
    let mut table = Table::new();
    table.set_implicit(true);
    for (key, value) in fields {
        table.insert(key, toml_item(value)?);
    }
    Ok(Item::Table(table))
}

fn put_yaml(text: &str, parents: &[&str], key: &str, value: Option<&Value>) -> Result<String> {
    if let Some(value) = value.filter(|_| Format::Yaml.read(text).is_ok_and(|keys| keys.is_empty())) {
        return Ok(text.lines().map(|comment| format!("{comment}\n")).collect::<String>()
            + &format!("{key}: {value}\n"));
    }
    let file: yaml_edit::YamlFile = text.parse()?;
    let root = file.documents().next().and_then(|document| document.as_mapping());
    let mapping = parents
        .iter()
        .fold(root, |mapping, key| mapping?.get_mapping(*key))
        .context("a mapping is missing")?;
    match value {
        // JSON is YAML on one line, which fits any indentation.
        Some(value) => {
            let holder: yaml_edit::Document = format!("value: {value}").parse()?;
            mapping.set(key, holder.get("value").context("the value is not YAML")?);
        }
        None => drop(mapping.remove(key)),
    }
    Ok(file.to_string())
}

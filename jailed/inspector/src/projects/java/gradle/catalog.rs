//! Gradle's version catalogs.

use std::collections::HashMap;
use std::path::Path;

use toml::{Table, Value};

use crate::projects::java::read;

/// Bundles and references copy an entry, so a long one could fill the memory.
const MAX_ENTRY_BYTES: usize = 256;

/// By accessor, such as `libs.junit.api`, `libs.bundles.web` or `libs.versions.java`.
#[derive(Default)]
pub struct Catalogs(HashMap<String, Vec<String>>);

impl Catalogs {
    pub fn add(&mut self, name: &str, file: &Path) -> Option<()> {
        let catalog: Table = toml::from_str(&read(file)?).ok()?;
        let section = |name| catalog.get(name).and_then(Value::as_table).into_iter().flatten();
        let accessor = |kind: &str, alias: &str| format!("{name}.{kind}{}", alias.replace(['-', '_'], "."));
        for (alias, version) in section("versions") {
            self.0.insert(accessor("versions.", alias), Vec::from_iter(spelled(version).map(String::from)));
        }
        for (kind, entries) in [("", section("libraries")), ("plugins.", section("plugins"))] {
            for (alias, entry) in entries {
                let field = |name| entry.get(name).and_then(Value::as_str);
                let version = entry.get("version").and_then(|version| match version.get("ref") {
                    Some(name) => spelled(catalog.get("versions")?.get(name.as_str()?)?),
                    None => spelled(version),
                });
                let in_parts =
                    field("group").zip(field("name")).map(|(group, name)| format!("{group}:{name}"));
                let named = field("module").or(field("id")).map(String::from).or(in_parts);
                let notation = named.map(|name| format!("{name}:{}", version.unwrap_or_default()));
                let notation = entry.as_str().map(String::from).or(notation);
                let notation = notation.filter(|it| it.len() <= MAX_ENTRY_BYTES);
                self.0.insert(accessor(kind, alias), Vec::from_iter(notation));
            }
        }
        for (alias, members) in section("bundles") {
            let members = members.as_array().into_iter().flatten().filter_map(Value::as_str);
            let notations = members.filter_map(|member| self.0.get(&accessor("", member))?.first().cloned());
            self.0.insert(accessor("bundles.", alias), notations.collect());
        }
        Some(())
    }

    /// The version, or each `group:artifact:version`, or a plugin's `id:version`.
    pub fn get(&self, accessor: &str) -> Option<&[String]> {
        let accessor = accessor.trim_start_matches("rootProject.").trim_end_matches("()");
        self.0.get(accessor.strip_suffix(".get").unwrap_or(accessor)).map(Vec::as_slice)
    }
}

fn spelled(version: &Value) -> Option<&str> {
    version
        .as_str()
        .or_else(|| ["prefer", "strictly", "require"].iter().find_map(|key| version.get(key)?.as_str()))
        .filter(|it| it.len() <= MAX_ENTRY_BYTES)
}

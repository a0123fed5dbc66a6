//! The tool reference says what the schemas say.

use std::collections::{BTreeMap, BTreeSet};

use testkit::*;

const PAGES: [&str; 2] = [include_str!("../../docs/tools.md"), include_str!("../../docs/migrating.md")];

/// The first two cells of each row of the tables with this header.
fn rows(header: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let tables =
        PAGES.into_iter().flat_map(|page| page.split("\n\n")).filter(move |it| it.starts_with(header));
    tables.flat_map(|table| table.lines().skip(2)).map(|row| {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        (cells[1].trim_matches('`'), cells[2])
    })
}

#[test]
fn every_tool_is_documented_with_its_arguments() {
    let groups: BTreeMap<_, _> = rows("| Group | Arguments |").collect();
    let expand = |cell: &'static str| -> BTreeSet<String> {
        let words = cell.split(", ").flat_map(|word| groups.get(word).copied().unwrap_or(word).split(' '));
        words.map(|word| word.replace('`', "")).collect()
    };
    let documented: BTreeMap<_, _> =
        rows("| Tool | Arguments |").map(|(tool, cell)| (tool.to_owned(), expand(cell))).collect();

    let sandbox = sandbox!("");
    let listed =
        sandbox.serve(&["--toolsets=compat", "--allow-root-authorization"]).request("tools/list", json!({}));
    for tool in listed["tools"].as_array().unwrap() {
        let schema = &tool["inputSchema"];
        let is_required =
            |name| schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        let names = schema["properties"].as_object().unwrap().keys();
        let arguments =
            names.map(|name| if is_required(name) { format!("**{name}**") } else { name.clone() });
        assert_eq!(
            documented.get(tool["name"].as_str().unwrap()),
            Some(&arguments.collect()),
            "{}",
            tool["name"]
        );
    }
    assert_eq!(documented.len(), listed["tools"].as_array().unwrap().len());
}

//! What the ledger says of a symbol's matches, and what its views make of that.

mod agreement;
mod data;
mod doubts;
mod everywhere;
mod idioms;
mod proofs;
mod renames;

use testkit::*;

/// The place of the first `name` in a file of the sandbox.
fn first(sandbox: &Sandbox, file: &str, name: &str) -> Value {
    let text = sandbox.root.read(file);
    let found = text.lines().zip(1..).find_map(|(line, number)| Some((number, line.find(name)?)));
    let (line, offset) = found.unwrap_or_else(|| panic!("{file} has no {name}"));
    at(file, line, offset as u32 + 1)
}

fn renaming(mut place: Value, new_name: &str) -> Value {
    place["newName"] = new_name.into();
    place
}

/// The symbol is the first `name` in the fixture's first file. `open` holds `file:line reason`.
#[track_caller]
fn check(name: &str, fixture: &str, open: &[&str]) {
    let sandbox = sandbox!(fixture);
    let file = fixture.split_whitespace().nth(1).unwrap();
    let (mut host, place) = (sandbox.serve(&[]), first(&sandbox, file, name));
    let row = |row: &Value| format!("{}:{} {}", row["file"], row["line"], row["reason"]).replace('"', "");
    let references = host.call("lsp_references", place.clone());
    let rename = host.call("refactor_rename", renaming(place, "other"));
    for (result, list) in [(references, "unresolved"), (rename, "left")] {
        let listed = result[list].as_array().unwrap_or_else(|| panic!("{result:#}")).iter().map(row);
        let listed = listed.filter(|row| !row.ends_with("comment or string"));
        assert_eq!(Vec::from_iter(listed), open, "{result:#}");
        assert_eq!(result["complete"], open.is_empty(), "{result:#}");
    }
}

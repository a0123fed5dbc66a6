//! What the ledger says of a symbol's matches, and what its views make of that.

mod agreement;
mod doubts;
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

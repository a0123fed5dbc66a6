//! Runs the real binary, with the real providers and jail, in a private home.

mod clients;
mod editor;
mod host;
mod renames;
mod sandbox;
mod shared;

pub use clients::{Client, OFFICIAL_CLIENTS, official_client};
pub use editor::Editor;
pub use host::{Host, roots_reply};
pub use sandbox::{Sandbox, Tree};
pub use serde_json::{Value, json};
pub use shared::{once, succeed};

/// A sandbox whose root holds a fixture; see [`Tree::add`].
#[macro_export]
macro_rules! sandbox {
    ($fixture:expr) => {
        $crate::Sandbox::new(env!("CARGO_BIN_EXE_glovebox"), $fixture)
    };
}

/// The arguments that name a place.
pub fn at(file: &str, line: u32, column: u32) -> Value {
    json!({"file": file, "line": line, "column": column})
}

/// A list of locations as `file:line:column`.
#[track_caller]
pub fn places(locations: &Value) -> Vec<String> {
    let cell = |at: &Value| at.get("cell").map(|cell| format!("#cell{cell}")).unwrap_or_default();
    let place =
        |at: &Value| format!("{}{}:{}:{}", at["file"].as_str().unwrap(), cell(at), at["line"], at["column"]);
    locations.as_array().unwrap_or_else(|| panic!("not a list: {locations}")).iter().map(place).collect()
}

/// The locations of a result that must be complete.
#[track_caller]
pub fn complete(result: &Value) -> Vec<String> {
    assert_eq!(result["complete"], true, "{result:#}");
    places(&result["locations"])
}

/// The reasons of a result's gaps, one to a line.
#[track_caller]
pub fn gaps(result: &Value) -> String {
    let gaps = result["gaps"].as_array().unwrap_or_else(|| panic!("no gaps in {result:#}"));
    gaps.iter().map(|gap| gap["reason"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

/// Asserts that a result is a failure with this code, and returns its message.
#[track_caller]
pub fn failure<'a>(result: &'a Value, code: &str) -> &'a str {
    assert_eq!(result["error"]["code"], code, "{result:#}");
    result["error"]["message"].as_str().unwrap()
}

/// One field of each item in a list.
#[track_caller]
pub fn each(list: &Value, field: &str) -> Vec<String> {
    let items = list.as_array().unwrap_or_else(|| panic!("not a list: {list}"));
    items.iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}

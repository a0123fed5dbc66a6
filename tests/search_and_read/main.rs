//! The `repo` toolset, and navigation in languages that have no server.

mod finding;
mod read_code;
mod search_syntax;
mod search_text;
mod structure;
mod syntactic;
mod text_files;

use testkit::{Host, Value, json};

/// The values of a list field over all pages, each of which must fit its budget.
#[track_caller]
fn all_pages(host: &mut Host, tool: &str, mut arguments: Value, field: &str) -> Vec<Value> {
    let mut values = Vec::new();
    loop {
        let result = host.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let (text, page) = (result["content"][0]["text"].as_str().unwrap(), &result["structuredContent"]);
        assert!(text.len() <= 8000 && text.lines().count() <= 250, "{} bytes: {text}", text.len());
        values.extend(page[field].as_array().unwrap_or_else(|| panic!("{text}")).iter().cloned());
        if page["cursor"].is_null() {
            return values;
        }
        arguments["cursor"] = page["cursor"].clone();
    }
}

/// One text field of each item of a list.
#[track_caller]
fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    let items = list.as_array().unwrap_or_else(|| panic!("not a list: {list}"));
    items.iter().map(|item| item[field].as_str().unwrap()).collect()
}

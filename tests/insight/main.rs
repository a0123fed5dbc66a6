//! Impact, dead code, the scan tools and other servers' tool names.

mod aliases;
mod calls;
mod dead_code;
mod impact;
mod reference;
mod scans;

use testkit::Value;

/// One field of each item in a list.
#[track_caller]
fn each(list: &Value, field: &str) -> Vec<String> {
    let items = list.as_array().unwrap_or_else(|| panic!("not a list: {list}"));
    items.iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}

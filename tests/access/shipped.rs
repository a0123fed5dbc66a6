//! The shipped policies, and their placeholders.

use std::path::Path;

use policies::*;
use serde_json::json;

#[test]
fn extensions_choose_the_policy_in_any_case() {
    let name = |file: &str| for_source(Path::new(file)).map(|policy| policy.name.as_str());
    assert_eq!(name("a/b.TSX"), Some("typescript"));
    assert_eq!(name("b.pyi"), Some("python"));
    assert_eq!(name("b.rb"), None);
}

#[test]
fn a_native_package_is_pinned_for_every_platform() {
    let native =
        all().iter().flat_map(|policy| &policy.package).filter(|package| !package.platforms.is_empty());
    let mut hashes = std::collections::BTreeSet::new();
    for package in native {
        for platform in ["linux", "macos", "windows"]
            .map(|os| ["x86_64", "aarch64"].map(|arch| format!("{os}-{arch}")))
            .as_flattened()
        {
            let hash = &package.platforms[platform].sha256;
            assert!(hash.len() == 64 && hashes.insert(hash), "{platform}");
        }
    }
    assert!(hashes.len() >= 12);
}

#[test]
fn a_rule_needs_a_reason() {
    let head =
        "version = 1\nname = 'x'\nprogram = { file = '/x', reason = 'A test.' }\nlanguage.extensions.x = 'x'";
    let policy = |rule: &str| users_policy(&format!("{head}\n[workspace]\naccess = 'sources'\n{rule}"));
    assert!(policy("reason = 'It reads sources.'").is_ok());
    assert!(policy("reason = ' '").is_err());
    assert!(policy("").is_err());
}

#[test]
fn values_are_not_expanded_again_and_the_unknown_is_left_out() {
    let variables = json!({"dir": "/a/${list}", "list": [1]});
    let setting = json!({"a": "$list", "b": ["-I${dir}/x", "-I${absent}", "-a${?dir}", "-b${?absent}"], "c": "$absent"});
    assert_eq!(fill(&setting, &variables), Some(json!({"a": [1], "b": ["-I/a/${list}/x", "-a"]})));
}

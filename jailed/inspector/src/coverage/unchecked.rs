//! Finds the files that TypeScript's compiler may check for syntax alone.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use languages::disk;
use languages::has_extension;
use messages::coverage::{FindUnchecked, Unchecked};

use crate::workspace::Workspace;

const JAVASCRIPT: [&str; 4] = ["js", "jsx", "mjs", "cjs"];
const TYPESCRIPT: [&str; 4] = ["ts", "tsx", "mts", "cts"];
const MAX_CONFIGURATION_BYTES: u64 = 1 << 20;
/// It parses, and a number has no such member.
const PROBE: &str = "(0).absent;\n";
const NO_CHECK_JS: &str =
    "JavaScript was checked for syntax alone, as it has neither `checkJs` nor `// @ts-check`";
const NO_CHECK: &str = "Files with `// @ts-nocheck` were checked for syntax alone";
const IMPORTS_ALONE: &str = "MDX documents were checked for their imports alone";

pub fn find(workspace: &mut Workspace, request: &FindUnchecked) -> Vec<Unchecked> {
    let mut configured: HashMap<PathBuf, bool> = HashMap::new();
    let examine = |file: &PathBuf| {
        if has_extension(file, &["mdx"]) {
            return Some(Unchecked { file: file.clone(), reason: IMPORTS_ALONE.into(), probe: None });
        }
        let is_component = has_extension(file, &["vue", "svelte"]);
        if !is_component && !has_extension(file, &JAVASCRIPT) && !has_extension(file, &TYPESCRIPT) {
            return None;
        }
        let source = workspace.source(file)?;
        let text = source.text().ok()?;
        let (code, is_javascript, probe) = if is_component {
            let (attributes, code) = text.split_once("<script")?.1.split_once('>')?;
            let is_typed = attributes.replace(['"', '\''], "").contains("lang=ts");
            (code, !is_typed, format!("<script>\n{PROBE}</script>\n"))
        } else {
            (text, has_extension(file, &JAVASCRIPT), PROBE.into())
        };
        let unchecked =
            |reason: &str, probe| Some(Unchecked { file: file.clone(), reason: reason.into(), probe });
        match asks_for_checks(code) {
            Some(false) => unchecked(NO_CHECK, None),
            None if is_javascript => {
                let may_be_checked = (file.ancestors().skip(1))
                    .any(|dir| *configured.entry(dir.into()).or_insert_with(|| may_set_check_js(dir)));
                unchecked(NO_CHECK_JS, may_be_checked.then_some(probe))
            }
            _ => None,
        }
    };
    request.files.iter().filter_map(examine).collect()
}

/// What the last `@ts-check` or `@ts-nocheck` says, among the line comments before any code.
fn asks_for_checks(code: &str) -> Option<bool> {
    let (mut rest, mut asked) = (code, None);
    loop {
        rest = rest.trim_start();
        if let Some(comment) = rest.strip_prefix("/*") {
            rest = comment.split_once("*/").map_or("", |(_, after)| after);
        } else if let Some(comment) = rest.strip_prefix("//").or(rest.strip_prefix("#!")) {
            let (line, after) = comment.split_once(['\n', '\r']).unwrap_or((comment, ""));
            let first = line.trim_start_matches('/').trim_start().split([' ', '\t', ':']).next();
            match first.map(str::to_ascii_lowercase).as_deref() {
                Some("@ts-check") => asked = Some(true),
                Some("@ts-nocheck") => asked = Some(false),
                _ => {}
            }
            rest = after;
        } else {
            return asked;
        }
    }
}

/// Only the server knows which configuration holds a file. This spares asking it where none could.
fn may_set_check_js(dir: &Path) -> bool {
    let is_configuration = |name: &str| {
        (name.starts_with("tsconfig") || name.starts_with("jsconfig")) && name.ends_with(".json")
    };
    let entries = dir.read_dir().into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_str().is_some_and(is_configuration)).any(|entry| {
        let Ok(text) = disk::read_text(&entry.path(), MAX_CONFIGURATION_BYTES) else { return true };
        ["checkJs", "extends", "references"].iter().any(|key| text.contains(key))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_comment_before_the_code_asks_for_checks() {
        for (code, expected) in [
            ("// @ts-check\r\nlet a", Some(true)),
            ("#!/usr/bin/env node\n/* a\n */\n///@ts-check", Some(true)),
            ("// @ts-check\n// @ts-nocheck: generated\n", Some(false)),
            ("let a\n// @ts-check", None),
            ("/* @ts-check */", None),
            ("// see @ts-check\n// @ts-checked", None),
        ] {
            assert_eq!(asks_for_checks(code), expected, "in {code}");
        }
    }
}

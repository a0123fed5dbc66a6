//! Keeps the compiler from calling Deno's globals unknown.

use std::path::Path;

use languages::typescript_project::{Config, Projects};
use messages::advice::Advice;
use serde_json::json;

use super::dropping;

/// Whatever is taken from a module that does not resolve is accepted, as a value and as a type.
const GLOBALS: &str = r#"import * as unchecked from "deno:unchecked";

declare global {
  /** Deno's own API. Its types come with Deno, or with the package `@types/deno`. */
  export import Deno = unchecked;
  var process: any;
  var Buffer: any;
  interface ImportMeta {
    main: boolean;
    filename?: string;
    dirname?: string;
  }
}
"#;
/// A callback's parameters and JSX get their types from what is not there.
const UNTYPED_CODES: [u32; 5] = [2875, 7006, 7019, 7026, 7031];
const REMARK: &str =
    "This is a Deno project. Uses of Deno's own API were not checked; `deno check` checks them.";

pub fn declare(config: &mut Config, projects: &Projects, scratch: &Path) -> Vec<Advice> {
    if projects.is_installed(config.dir(), "@types/deno") {
        config.options.insert("types".into(), json!(["deno"]));
        return Vec::new();
    }
    let file = scratch.join("deno.d.ts");
    if let Err(error) = std::fs::write(&file, GLOBALS) {
        return vec![Advice::Gap(format!("Deno's globals could not be declared: {error}."))];
    }
    config.rest.insert("files".into(), json!([protocol::all_slashed(&file)]));
    config.rest.insert("include".into(), json!(["**/*"]));
    vec![dropping(&UNTYPED_CODES), Advice::Remark(REMARK.into())]
}

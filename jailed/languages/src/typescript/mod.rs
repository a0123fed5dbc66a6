//! TypeScript and JavaScript.

mod components;
mod declarations;
mod default_imports;
mod evidence;
pub mod grammar;
mod outline;
mod parse;
mod prefilter;
pub mod project;
mod reach;
mod repair;
mod sought;
#[cfg(test)]
mod tests;
mod tokens;
mod vue;

pub use components::has_markup;
pub use parse::parse;
pub use sought::{Fit, Target};

use crate::language::Language;
use crate::words::Spelling;

const SPELLING: Spelling = Spelling { extra: &['$', '\u{200c}', '\u{200d}'], sigil: Some('#') };

pub static LANGUAGE: Language = Language {
    name: "typescript",
    extensions: &["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs", "vue", "svelte", "astro", "mdx"],
    unserved_extensions: &[],
    spelling: SPELLING,
    outline: outline::build,
    may_alias: prefilter::may_alias,
    aliases_anywhere: &[
        "module.exports",
        "exports.",
        "exports =",
        "exports=",
        "exports[",
        "require(",
        "export const {",
        "export const{",
        "export let {",
        "export var {",
    ],
    may_declare: prefilter::may_declare,
    package: |_, specifier| project::required_package(specifier),
    default_imports: Some(default_imports::search),
    reach: Some(reach::of),
    evidence: Some(&evidence::EVIDENCE),
    markup_names: components::markup_names,
};

//! What the ledger is told about Python.

mod conventions;
mod dumped;
mod dumps;
mod fixtures;
mod kept_names;
mod lineage;
mod module_values;
mod probes;
mod profile;
mod site;
mod variables;

use std::path::{Path, PathBuf};

use messages::ledger::{ObjectToName, Objection, Sort};

pub use self::conventions::{OPTIONS, is_plain_decorator};
pub use self::profile::{bases, is_marker};
use crate::computed::{Lookup, Reflection};
use crate::evidence::{Evidence, Match};
use crate::prose::Around;
use crate::syntax;

const LOOKUPS: &[&str] = &["getattr(", "hasattr(", "setattr(", "globals()", "vars(", "dir(", "getmembers("];

pub static EVIDENCE: Evidence = Evidence {
    parse: |path, text| {
        syntax::parse(&tree_sitter_python::LANGUAGE.into(), super::ipython::code_of(path, text))
    },
    examine: site::examine,
    describe: |file, at| profile::describe(file, &file.trail(at)),
    object: |request, matches| object(request, matches).map(Objection::Refusal),
    heir: site::heir,
    module,
    module_values: module_values::find,
    dumps: dumps::find,
    name_keepers: kept_names::find,
    probes: probes::write,
    reflection: Reflection { signs: LOOKUPS, looks_up },
    interpreters: &["python", "pypy", "uv run"],
    line_comment: "#",
    lookup_separator: Some("__"),
    mangles_private_names: true,
    ..Evidence::BARE
};

fn module(file: &Path) -> PathBuf {
    let stem = file.with_extension("");
    stem.parent().filter(|_| stem.ends_with("__init__")).unwrap_or(&stem).to_path_buf()
}

fn looks_up(fragment: Around) -> Option<Lookup> {
    // The lookup on the fragment's own line is the one that takes it, if there is one.
    [fragment.line(), fragment].into_iter().find_map(|Around { before, after, .. }| {
        let calls = LOOKUPS.iter().flat_map(|call| [before, after].map(|side| side.split(call).skip(1)));
        let is_own =
            |arguments: &str| ["self", "cls", "type(self)"].iter().any(|own| arguments.starts_with(own));
        let all_own =
            calls.flatten().map(|arguments| is_own(arguments.trim_start())).reduce(|a, b| a && b)?;
        Some(if all_own { Lookup::Members } else { Lookup::Anything })
    })
}

pub fn is_special(name: &str) -> bool {
    name.len() > 4 && name.starts_with("__") && name.ends_with("__")
}

/// Inside a class, Python puts the class's name before such a name.
pub fn is_mangled(name: &str) -> bool {
    name.starts_with("__") && !name.ends_with("__")
}

fn object(request: &ObjectToName, matches: &[Match]) -> Option<String> {
    let ObjectToName { new, sort, .. } = request;
    if is_special(new) && !matches!(sort, Sort::Local | Sort::Parameter) {
        return Some("is a special name, which Python itself may look up".into());
    }
    let mut classes = matches.iter().map(|(file, trail)| {
        // A keyword's name is never mangled, and neither is a string.
        let is_spared =
            trail.kind(1) == "keyword_argument" && trail.field(0) == "name" || trail.kind(1) == "string";
        let body = trail.find(|up| trail.kind(up + 1) == "class_definition" && trail.field(up) == "body");
        body.filter(|_| !is_spared).map(|up| file.text_of(trail.child(up + 1, "name")))
    });
    let first = classes.next()?;
    (is_mangled(new) && classes.any(|class| class != first)).then(|| {
        "starts with two underscores, so Python would spell it differently in each class, and outside them".into()
    })
}

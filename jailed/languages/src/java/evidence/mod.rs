//! What the ledger is told about Java.

pub mod declaration;
mod dumps;
pub mod frameworks;
mod locals;
mod mentions;
mod profile;
mod site;

use std::path::Path;

use messages::ledger::{ObjectToName, Sort};

use crate::computed::{Lookup, Reflection};
use crate::evidence::{Conventions, Evidence, Match};
use crate::prose::Around;
use crate::syntax;

const MEMBER_LOOKUPS: [&str; 5] =
    ["getMethod", "getDeclaredMethod", "getField", "getDeclaredField", "findVirtual"];
const CLASS_LOOKUPS: [&str; 2] = ["Class.forName(", "loadClass("];
/// They may name anything but a type.
const RESTRICTED_NAMES: [&str; 5] = ["var", "yield", "record", "sealed", "permits"];

pub static EVIDENCE: Evidence = Evidence {
    parse: |_, text| syntax::parse(&tree_sitter_java::LANGUAGE.into(), text.into()),
    examine: site::examine,
    describe: profile::describe,
    object,
    heir: profile::heir,
    module: Path::to_path_buf,
    module_values: |_, _| Vec::new(),
    // Reflection can find any class by its name.
    is_sealed: |_, _| false,
    dumps: dumps::find,
    probes: |_, _| Vec::new(),
    reflection: Reflection {
        signs: &["java.lang.reflect", "java.lang.invoke", "forName(", "loadClass(", "Method(", "Field("],
        looks_up,
    },
    interpreters: &["java", "jbang"],
    line_comment: "//",
    lookup_separator: None,
    mangles_private_names: false,
    conventions: Some(&Conventions {
        respellings: mentions::respellings,
        mention: mentions::in_other_file,
        is_named_after: mentions::is_named_after,
    }),
    sees_neighbours: true,
};

fn looks_up(fragment: Around) -> Option<Lookup> {
    let line = fragment.line();
    let holds = |around: Around, calls: &[&str]| {
        calls.iter().any(|call| around.before.contains(call) || around.after.contains(call))
    };
    // A sentence that is put together for a message fits no name, so only whole fragments come here.
    match () {
        () if holds(line, &MEMBER_LOOKUPS) => Some(Lookup::Members),
        () if holds(fragment, &CLASS_LOOKUPS) => Some(Lookup::Anything),
        () => holds(fragment, &MEMBER_LOOKUPS).then_some(Lookup::Members),
    }
}

fn object(request: &ObjectToName, _: &[Match]) -> Option<String> {
    (request.sort == Sort::Class && RESTRICTED_NAMES.contains(&request.new.as_str()))
        .then(|| "cannot name a type in Java".into())
}

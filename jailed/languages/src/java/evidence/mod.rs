//! What the ledger is told about Java.

pub mod declaration;
mod dumps;
pub mod frameworks;
mod locals;
mod mentions;
mod profile;
mod site;

use messages::ledger::{ObjectToName, Objection, Sort};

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
    describe: |file, at| profile::describe(file, &file.trail(at)),
    object,
    heir: profile::heir,
    dumps: dumps::find,
    reflection: Reflection {
        signs: &["java.lang.reflect", "java.lang.invoke", "forName(", "loadClass(", "Method(", "Field("],
        looks_up,
    },
    interpreters: &["java", "jbang"],
    conventions: Some(&Conventions {
        respellings: mentions::respellings,
        mention: mentions::in_other_file,
        is_named_after: mentions::is_named_after,
    }),
    sees_neighbours: true,
    ..Evidence::BARE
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

fn object(request: &ObjectToName, _: &[Match]) -> Option<Objection> {
    (request.sort == Sort::Class && RESTRICTED_NAMES.contains(&request.new.as_str()))
        .then(|| Objection::Refusal("cannot name a type in Java".into()))
}

//! Where the name of a field, a property or an enum's constant may become data.

use messages::ledger::{Dumps, Holder};

use crate::evidence::signs_beside;
use crate::source::Source;
use crate::words::Word;

/// Serializers, binders and reflection, which go through all the properties of an object.
const MAPPERS: [&str; 17] = [
    "toJson",
    "fromJson",
    "getAdapter(",
    "writeValue",
    "readValue",
    "convertValue(",
    "valueToTree(",
    "marshal(",
    "writeObject(",
    "getDeclaredFields(",
    "copyProperties(",
    "BeanPropertyRowMapper",
    "@RestController",
    "@ResponseBody",
    "@RequestBody",
    "@ModelAttribute",
    "@Produces(",
];

/// The first such place in each file that names the holder.
pub fn find(_: &str, holder: &Holder, sources: &[&Source]) -> Dumps {
    let Some(class) = holder.name.as_ref().filter(|_| holder.is_data || holder.is_enumeration) else {
        return Dumps::default();
    };
    let by_name = [format!("{class}.valueOf("), format!("{class}::valueOf"), format!("{class}::name")];
    let by_name = by_name.iter().map(String::as_str).chain([".name()", "Enum.valueOf(", "@Enumerated"]);
    let signs = Vec::from_iter(by_name.filter(|_| holder.is_enumeration).chain(MAPPERS));
    signs_beside(&Word::new(class, super::super::LANGUAGE.spelling), &signs, sources)
}

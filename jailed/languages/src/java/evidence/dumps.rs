//! Where the name of a field, a property or an enum's constant may become data.

use messages::inspect::Role;
use messages::ledger::{Dump, Holder};

use crate::evidence::Dumps;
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
        return Vec::new();
    };
    let by_name = [format!("{class}.valueOf("), format!("{class}::valueOf"), format!("{class}::name")];
    let by_name = by_name.iter().map(String::as_str).chain([".name()", "Enum.valueOf(", "@Enumerated"]);
    let signs = Vec::from_iter(by_name.filter(|_| holder.is_enumeration).chain(MAPPERS));
    let word = Word::new(class, super::super::LANGUAGE.spelling);
    let first_in = |source: &&Source| {
        let text = source.text().ok().filter(|_| source.holds(&word))?;
        let places = signs.iter().flat_map(|sign| text.match_indices(sign));
        let mut offsets =
            Vec::from_iter(places.map(|(at, sign)| at + usize::from(sign.starts_with(['.', '@']))));
        offsets.sort_unstable();
        let (_, outline) = Some(source).filter(|_| !offsets.is_empty())?.parsed().ok()?;
        let mut positions = offsets.into_iter().map(|offset| outline.position(text, offset));
        let first =
            positions.find(|&at| matches!(outline.syntax(text, at).role, Role::Name | Role::Member))?;
        Some((source.path.clone(), vec![(first, Dump::Related)]))
    };
    sources.iter().filter_map(first_in).collect()
}

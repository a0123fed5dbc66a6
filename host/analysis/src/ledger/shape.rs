//! Whether the members of two types, which no compiler relates, may still be one at run time.

use messages::ledger::{Owner, OwnerKind};

pub struct Shape<'a> {
    pub owner: &'a Owner,
    pub is_in_test: bool,
    /// The member in question is a method.
    pub is_method: bool,
}

pub fn may_meet(a: &Shape, b: &Shape) -> bool {
    may_stand_for(a, b) || may_stand_for(b, a)
}

fn may_stand_for(value: &Shape, place: &Shape) -> bool {
    let (own, other) = (value.owner, place.owner);
    let is_within = |names: &[String], owner: &Owner| names.iter().all(|name| owner.members.contains(name));
    let is_double = value.is_in_test && !place.is_in_test;
    // What one declared type takes from another is checked by the compiler.
    let may_have_more = own.is_open && own.kind != OwnerKind::Structural;
    let passes = other.kind == OwnerKind::Structural && (may_have_more || is_within(&other.required, own));
    let replaces = own.is_nested && other.is_nested && own.name == other.name;
    passes
        || replaces
        || match own.kind {
            OwnerKind::Mixin => other.kind != OwnerKind::Literal,
            // A literal may give only some members: as options, as a pattern in a test, or as a double.
            OwnerKind::Literal => {
                (other.is_data || is_double)
                    && (is_within(&own.members, other) || (is_double && other.is_open))
            }
            OwnerKind::Metaclass => other.kind != OwnerKind::Metaclass,
            // Nothing stops code from passing one class for another whose methods it has.
            OwnerKind::Nominal | OwnerKind::Constructor => {
                let is_alike = value.is_method && place.is_method && is_within(&other.required, own);
                (is_double && !own.is_open)
                    || (is_alike && other.kind != OwnerKind::Literal && !other.is_open)
            }
            OwnerKind::Structural => false,
        }
}

#[cfg(test)]
mod tests {
    use OwnerKind::*;

    use super::*;

    /// A member with `?` is optional, `+` stands for a base, `test` for a test's file and `()` for a method.
    fn owner(kind: OwnerKind, words: &str) -> Owner {
        let members = || words.split(' ').filter(|word| !["+", "test", "()"].contains(word));
        Owner {
            position: Default::default(),
            name: None,
            kind,
            members: members().map(|word| word.trim_end_matches('?').into()).collect(),
            required: members().filter(|word| !word.ends_with('?')).map(Into::into).collect(),
            bases: Vec::new(),
            is_open: words.contains('+'),
            is_data: matches!(kind, Structural | Literal),
            dispatches: false,
            is_nested: words.contains("nested"),
        }
    }

    #[test]
    fn two_owners_meet_only_where_one_may_stand_for_the_other() {
        for (a, b, expected) in [
            ((Structural, "x"), (Nominal, "x a"), true),
            ((Structural, "x a"), (Nominal, "x b"), false),
            ((Structural, "x a"), (Nominal, "x +"), true),
            ((Structural, "a x?"), (Literal, "a x b"), true),
            ((Structural, "a x?"), (Literal, "x b"), false),
            ((Structural, "a x"), (Literal, "x"), true),
            ((Structural, "a x"), (Structural, "b x"), false),
            ((Nominal, "x"), (Nominal, "x"), false),
            ((Nominal, "x ()"), (Nominal, "x a ()"), true),
            ((Nominal, "x a ()"), (Nominal, "x b ()"), false),
            ((Nominal, "x a"), (Nominal, "x b test"), true),
            ((Nominal, "x a"), (Nominal, "x + test"), false),
            ((Nominal, "x a"), (Literal, "x"), false),
            ((Nominal, "x a"), (Literal, "x test"), true),
            ((Metaclass, "x"), (Nominal, "x"), true),
            ((Mixin, "x +"), (Nominal, "x a"), true),
            ((Nominal, "x nested"), (Nominal, "x nested"), true),
            ((Nominal, "x nested"), (Nominal, "x"), false),
        ] {
            let owners = [a, b].map(|(kind, words)| (owner(kind, words), words));
            let [first, second] = owners.each_ref().map(|(owner, words)| Shape {
                owner,
                is_in_test: words.contains("test"),
                is_method: words.contains("()"),
            });
            assert_eq!([may_meet(&first, &second), may_meet(&second, &first)], [expected; 2], "{a:?} {b:?}");
        }
    }
}

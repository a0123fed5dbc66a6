//! Whether a name can mean a symbol at all, where types, variables and methods have names of their own.

use messages::ledger::{Profile, Sort, Usage};

pub fn fits(usage: Usage, symbol: &Profile, is_in_declaring_file: bool) -> bool {
    let is_constructor = symbol.constructs.is_some();
    let signature = symbol.signature.as_ref();
    let takes = |arguments| signature.is_some_and(|signature| signature.takes(arguments));
    match (usage, symbol.sort) {
        (_, Sort::Unknown) => true,
        _ if symbol.is_private && !is_in_declaring_file => false,
        // A type parameter is a local too.
        (Usage::Type, sort) => matches!(sort, Sort::Class | Sort::Local),
        (Usage::Local, sort) => sort == Sort::Local,
        (Usage::Variable, sort) => matches!(sort, Sort::Field | Sort::Local),
        (Usage::Qualifier, sort) => sort != Sort::Method,
        (Usage::Method(arguments), _) => !is_constructor && takes(arguments),
        (Usage::AnyMethod, _) => !is_constructor && signature.is_some(),
        (Usage::Constructor(arguments), sort) => sort == Sort::Class || (is_constructor && takes(arguments)),
    }
}

#[cfg(test)]
mod tests {
    use messages::ledger::Signature;

    use super::*;

    #[test]
    fn a_name_fits_only_the_kinds_of_symbol_that_can_stand_in_its_place() {
        let signature = |count, is_variadic| {
            Some(Signature { parameters: vec![None; count], is_variadic, ..Signature::default() })
        };
        let of = |sort, signature| Profile { sort, signature, ..Profile::default() };
        let symbols = [
            ('c', of(Sort::Class, None)),
            ('f', of(Sort::Field, None)),
            ('l', of(Sort::Local, None)),
            ('m', of(Sort::Method, signature(1, false))),
            ('v', of(Sort::Method, signature(2, true))),
            ('r', of(Sort::Field, signature(0, false))),
            ('n', Profile { constructs: Some(Default::default()), ..of(Sort::Method, signature(1, false)) }),
            ('p', Profile { is_private: true, ..of(Sort::Field, None) }),
        ];
        for (usage, expected) in [
            (Usage::Type, "cl"),
            (Usage::Local, "l"),
            (Usage::Variable, "flr"),
            (Usage::Qualifier, "cflr"),
            (Usage::Method(0), "r"),
            (Usage::Method(1), "mv"),
            (Usage::Method(5), "v"),
            (Usage::AnyMethod, "mvr"),
            (Usage::Constructor(1), "cn"),
            (Usage::Constructor(0), "c"),
        ] {
            let fitting = symbols.iter().filter(|(_, symbol)| fits(usage, symbol, false));
            assert_eq!(String::from_iter(fitting.map(|(letter, _)| letter)), expected, "{usage:?}");
        }
    }
}

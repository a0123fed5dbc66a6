//! Brings a policy that a user saved with an earlier release to today's form.

use serde_json::{Map, Value};

/// Each key of `[language.traits]` that told one server's ways, with the adapter that now holds them.
/// A later one in this list outranks an earlier.
const SERVER_TRAITS: [(&str, &str); 7] = [
    ("renames_kin", "gopls"),
    ("guesses_definitions", "clangd"),
    ("declaration_is_overridden", "rust-analyzer"),
    ("definition_adds_signature", "typescript"),
    ("definition_spans_receiver", "ty"),
    ("references_need_recheck", "ty"),
    ("root_class", "ty"),
];

pub fn to_present(language: &mut Map<String, Value>) {
    let Some(traits) = language.get_mut("traits").and_then(Value::as_object_mut) else { return };
    let is_set = |(key, _): &(&str, _)| traits.remove(*key).is_some_and(|value| value != false);
    if let Some((_, adapter)) = Vec::from_iter(SERVER_TRAITS.into_iter().filter(is_set)).pop() {
        traits.entry("adapter").or_insert(adapter.into());
    }
}

#[cfg(test)]
mod tests {
    use crate::{Dialect, Quirks};

    #[test]
    fn a_policy_with_one_server_s_traits_gets_its_adapter() {
        for (traits, adapter) in [
            (
                "definition_spans_receiver = true\nreferences_need_recheck = true\nroot_class = 'object'",
                Some(Dialect::Ty),
            ),
            ("definition_adds_signature = true", Some(Dialect::Typescript)),
            ("renames_kin = true", Some(Dialect::Gopls)),
            ("renames_kin = true\nguesses_definitions = true", Some(Dialect::Clangd)),
            ("declaration_is_overridden = true", Some(Dialect::RustAnalyzer)),
            ("renames_kin = false", None),
            ("adapter = 'ty'", Some(Dialect::Ty)),
        ] {
            let text = format!(
                "version = 1\nname = 'own'\n[workspace]\naccess = 'sources'\nreason = 'It reads.'\n\
                 [program]\nfile = '/bin/server'\nreason = 'The server.'\n[language.extensions]\nx = 'x'\n\
                 [language.traits]\ninstall_hint = 'kept'\n{traits}"
            );
            let traits = Quirks::parse(policies::users_policy(&text).unwrap()).unwrap().traits;
            assert_eq!((traits.adapter, traits.install_hint.as_str()), (adapter, "kept"));
        }
    }
}

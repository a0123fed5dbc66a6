//! What the ledger is told about Go.

use messages::inspect::Role;
use messages::ledger::{
    Dumps, Form, Holder, Mention, ObjectToName, Objection, Owner, Profile, Site, Sort, Ties, Variant,
};
use tree_sitter::Node;

use super::reach::is_run;
use crate::evidence::{Evidence, Match, Parsed, lists, profile_of, signs_beside};
use crate::prose::{Around, is_word};
use crate::source::Source;
use crate::syntax::{self, Trail};
use crate::words::Word;

pub static EVIDENCE: Evidence = Evidence {
    parse: |_, text| syntax::parse(&(super::GRAMMAR.language)(), text.into()),
    examine,
    describe,
    object,
    dumps,
    ..Evidence::BARE
};

/// Libraries test for these methods at run time, so no compiler misses them.
const SOUGHT_METHODS: &str = "String GoString Format Error Unwrap Is As Cause Timeout Temporary LogValue \
    GobEncode GobDecode IsZero TableName";
/// These go through all the exported fields of a value.
const ENCODERS: [&str; 10] = [
    ".Marshal(",
    ".MarshalIndent(",
    ".Unmarshal(",
    ".Encode(",
    ".Decode(",
    "JSON(",
    ".Bind(",
    ".ShouldBind(",
    ".StructScan(",
    ".AutoMigrate(",
];
/// How the calls start that only show a string, or take it for a label.
const LABEL_TAKERS: &str = "Run Print Sprint Fprint Log Debug Info Warn Error Fatal Panic Skip Wrap New Write \
    Get Set Add Del Has Contains Equal panic";

fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

fn is_sought(method: &str) -> bool {
    lists(SOUGHT_METHODS, method) || method.starts_with("Marshal") || method.starts_with("Unmarshal")
}

/// Templates and reflection reach exported members by their names.
fn examine(file: &Parsed, sites: &mut [(usize, Site)]) {
    for (offset, site) in sites.iter_mut().filter(|(_, site)| site.role == Role::Text) {
        let trail = file.trail(*offset);
        let Some(up) = trail.find(|up| trail.kind(up).ends_with("string_literal")) else { continue };
        let (string, word) =
            (trail.node(up).byte_range(), super::LANGUAGE.spelling.widen(file.text, *offset..*offset));
        if word.start <= string.start || string.end <= word.end || !is_exported(&file.text[word.clone()]) {
            continue;
        }
        let start = string.start + 1;
        let around = Around::new(&file.text[start..string.end - 1], word.start - start..word.end - start);
        let callee = file.text_of(trail.child(up + 2, "function")).rsplit('.').next().unwrap_or_default();
        let is_label = LABEL_TAKERS.split_whitespace().any(|taker| callee.starts_with(taker));
        let is_path = around.before.chars().chain(around.after.chars()).all(|c| is_word(c) || c == '.');
        site.form = Form::Text(match () {
            () if around.before.ends_with('.') && around.is_in_template_tag() => {
                Mention::Template { is_member: true }
            }
            // A tag may name another field, as `eqfield=Password` does.
            () if (is_path && !is_label) || around.before.ends_with("field=") => Mention::Member,
            () => Mention::Prose,
        });
    }
}

fn describe(file: &Parsed, offset: usize) -> Option<Profile> {
    let (declaration, trail) = (file.declaration_at(offset)?, file.trail(offset));
    let (name, kind) = (&declaration.name, trail.kind(1));
    let is_method = matches!(kind, "method_declaration" | "method_elem");
    let is_local = trail.find(|up| trail.kind(up) == "block").is_some();
    let ties = Ties {
        scope: format!("{} {}", file.path.parent()?.display(), declaration.containers.join(".")),
        variant: (!is_local && !matches!(name.as_str(), "init" | "_") && has_named_owner(&trail))
            .then_some(Variant::ForBuild),
        is_virtual: is_method,
        has_hidden_kin: kind == "method_elem" && (is_local || !has_named_owner(&trail)),
        is_prototype: false,
    };
    let mut profile =
        Profile { is_implicit: is_method && is_sought(name), ties: Some(ties), ..profile_of(&declaration) };
    if kind == "method_elem" {
        profile.sort = Sort::Method;
    }
    let is_encoded =
        kind == "field_declaration" && is_exported(name) && !is_named_by_tag(file, trail.node(1));
    if is_encoded {
        let (position, name) =
            (declaration.owner.unwrap_or_default(), declaration.containers.last().cloned());
        profile.owner = Some(Owner { position, name, is_data: true, ..Owner::default() });
    }
    let has_tags = || {
        trail
            .node(2)
            .named_children(&mut trail.node(2).walk())
            .any(|it| it.child_by_field_name("tag").is_some())
    };
    let reason = match kind {
        "function_declaration" if is_run(file.path, name) => Some("the Go toolchain calls it"),
        "function_declaration" if trail.child(1, "body").is_none() => {
            Some("the linker finds its body elsewhere")
        }
        _ if is_encoded && has_tags() => Some("its struct is encoded, and no tag gives it another key"),
        _ => None,
    };
    // `go vet` fails an example whose name fits no symbol.
    let path = Vec::from_iter(declaration.containers.iter().chain([name]).map(String::as_str));
    let spellings = Vec::from_iter(is_exported(name).then(|| format!("Example{}", path.join("_"))));
    Some(Profile { convention: reason.map(Into::into), spellings, ..profile })
}

/// False for a member of a struct or an interface that has no name.
fn has_named_owner(trail: &Trail) -> bool {
    let owner = trail.find(|up| matches!(trail.kind(up), "struct_type" | "interface_type"));
    owner.is_none_or(|up| trail.kind(up + 1) == "type_spec")
}

/// As in `json:"id"`, but not in `json:",omitempty"`.
fn is_named_by_tag(file: &Parsed, field: Node) -> bool {
    let tag = file.text_of(field.child_by_field_name("tag"));
    let encodings = ["json", "yaml", "xml", "toml", "db", "bson", "mapstructure", "form", "env", "protobuf"];
    let mut values = encodings.iter().filter_map(|key| tag.split_once(&format!("{key}:\""))).peekable();
    values.peek().is_some() && values.all(|(_, value)| !value.starts_with([',', '"']))
}

fn dumps(_: &str, holder: &Holder, sources: &[&Source]) -> Dumps {
    let name = Word::new(holder.name.as_deref().unwrap_or_default(), super::LANGUAGE.spelling);
    signs_beside(&name, &ENCODERS, sources)
}

fn object(request: &ObjectToName, matches: &[Match]) -> Option<Objection> {
    let (new, (file, trail)) = (&request.new, matches.first()?);
    let reason = match request.sort {
        Sort::Function
            if matches.iter().any(|(file, trail)| trail.field(0) == "name" && is_run(file.path, new)) =>
        {
            "is a name that the Go toolchain calls"
        }
        Sort::Method if is_sought(new) => "is a method that libraries look for at run time",
        Sort::Field if is_exported(new) != is_exported(file.text_of(trail.node(0))) => {
            "changes whether encoders and templates can see the field"
        }
        _ => return None,
    };
    Some(Objection::Doubt(reason.into()))
}

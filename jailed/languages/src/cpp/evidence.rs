//! What the ledger is told about C and C++.

use messages::inspect::Role;
use messages::ledger::{Form, Mention, ObjectToName, Objection, Profile, Site, Sort, Ties, Variant};
use tree_sitter::Node;

use super::{C, CPP};
use crate::evidence::{Evidence, Match, Parsed, lists, profile_of};
use crate::language::has_extension;
use crate::prose::{Around, is_word};
use crate::syntax::{self, Trail};

pub static EVIDENCE: Evidence = Evidence {
    parse: |path, text| {
        let grammar = if has_extension(path, C.extensions) { &C } else { &CPP };
        syntax::parse(&(grammar.language)(), text.into())
    },
    examine,
    describe: |file, at| describe(file, at).or_else(|| made_by_macro(file, at)),
    object,
    included: &[
        "inl", "inc", "def", "ipp", "tpp", "tcc", "txx", "ixx", "cppm", "cu", "cuh", "m", "mm", "ino", "y",
        "l", "s", "asm", "ld", "lds", "sym", "pyx", "pxd",
    ],
    bindings: &["extern \"C\"", "import \"C\"", "ctypes", "cffi", "DllImport"],
    ..Evidence::BARE
};

/// The language and the standard library's templates use these on whatever type they are given.
const SOUGHT_MEMBERS: &str = "begin end rbegin rend cbegin cend lock unlock try_lock lock_shared unlock_shared \
    push_back push_front allocate deallocate value_type difference_type iterator_category is_transparent \
    promise_type await_ready await_suspend await_resume get_return_object initial_suspend final_suspend \
    return_void return_value yield_value unhandled_exception";
/// These are found by the types of their arguments.
const SOUGHT_FUNCTIONS: &str = "begin end swap make_error_code to_json from_json hash_value PrintTo";
const ENTRY_POINTS: &str = "main wmain WinMain wWinMain DllMain LLVMFuzzerTestOneInput";
/// On a line with one of these, a string may name a symbol for the linker or the loader.
const LINKING_WORDS: &str = "alias ifunc weakref asm __asm __asm__ dlsym GetProcAddress pragma";

fn examine(file: &Parsed, sites: &mut [(usize, Site)]) {
    for (offset, site) in sites {
        let trail = file.trail(*offset);
        if site.role == Role::Text && trail.kind(0).contains("string") {
            let line = Around::new(file.text, *offset..*offset).line().before;
            if line.split(|c| !is_word(c)).any(|word| lists(LINKING_WORDS, word)) {
                site.form = Form::Text(Mention::Exact);
            }
        } else if (trail.kind(1), trail.field(0)) == ("call_expression", "function")
            && trail.child(1, "arguments").is_some_and(|list| list.named_child_count() > 0)
            && trail.find(|up| trail.kind(up) == "template_declaration").is_some()
        {
            site.form = Form::Dependent;
        }
    }
}

fn is_sought(name: &str, sort: Sort, is_type: bool) -> bool {
    match sort {
        Sort::Function => lists(SOUGHT_FUNCTIONS, name),
        Sort::Method => lists(SOUGHT_MEMBERS, name),
        _ => is_type && lists(SOUGHT_MEMBERS, name),
    }
}

fn describe(file: &Parsed, offset: usize) -> Option<Profile> {
    let (declaration, trail) = (file.declaration_at(offset)?, file.trail(offset));
    let (name, profile) = (&declaration.name, profile_of(&declaration));
    let own = trail
        .find(|up| matches!(trail.kind(up), "function_definition" | "declaration" | "field_declaration"));
    let head = own.map_or("", |up| file.text_of(trail.node(up)).split('{').next().unwrap_or_default());
    let is_method = declaration.kind == "method";
    let ties = Ties {
        scope: declaration.containers.join("::"),
        variant: is_specialized(&trail).then_some(Variant::Specialization),
        is_virtual: is_method && head.split(|c| !is_word(c)).any(|it| lists("virtual override final", it)),
        has_hidden_kin: is_method && has_unclear_bases(file, &trail),
        is_prototype: profile.sort == Sort::Function && own.is_some_and(|up| trail.kind(up) == "declaration"),
    };
    let is_entry = profile.sort == Sort::Function && lists(ENTRY_POINTS, name);
    Some(Profile {
        is_implicit: !has_extension(file.path, C.extensions)
            && is_sought(name, profile.sort, declaration.member && declaration.kind == "class"),
        convention: is_entry.then(|| "a program starts there".into()),
        ties: Some(ties),
        ..profile
    })
}

/// As the `speed` of `DECLARE(speed)`, from which the macro may also make `get_speed`.
fn made_by_macro(file: &Parsed, offset: usize) -> Option<Profile> {
    let (callee, _) = Around::new(file.text, offset..offset).line().before.split_once('(')?;
    let is_macro = !callee.is_empty() && callee.chars().all(|c| is_word(c) && !c.is_lowercase());
    let convention = Some("a macro declares it, and may make other names from it".into());
    let trail = file.trail(offset);
    (is_macro && trail.find(|up| trail.kind(up) == "compound_statement").is_none())
        .then(|| Profile { convention, ..Profile::default() })
}

fn is_class(kind: &str) -> bool {
    matches!(kind, "class_specifier" | "struct_specifier" | "union_specifier")
}

/// Whether a declaration is, or lies in, a template's specialization.
fn is_specialized(trail: &Trail) -> bool {
    let specializes = |up: usize| match trail.kind(up) {
        "template_declaration" => trail.child(up, "parameters").is_some_and(|it| it.named_child_count() == 0),
        kind => is_class(kind) && trail.child(up, "name").is_some_and(|it| it.kind() == "template_type"),
    };
    trail.find(specializes).is_some()
}

/// One method can override those of several bases, and a template's bases are unknown until it is used.
fn has_unclear_bases(file: &Parsed, trail: &Trail) -> bool {
    let Some(up) = trail.find(|up| is_class(trail.kind(up))) else { return false };
    let class = trail.node(up);
    let bases = class.named_children(&mut class.walk()).find(|it: &Node| it.kind() == "base_class_clause");
    bases.is_some()
        && (file.text_of(bases).contains([',', '<']) || trail.kind(up + 1) == "template_declaration")
}

fn object(request: &ObjectToName, _: &[Match]) -> Option<Objection> {
    (request.sort == Sort::Function && lists(ENTRY_POINTS, &request.new))
        .then(|| Objection::Doubt("is a name at which a program starts".into()))
}

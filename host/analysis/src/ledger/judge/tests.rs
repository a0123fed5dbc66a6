use Doubt::*;
use protocol::Position;

use super::*;

const KEYWORD: Form = Form::Keyword { callee: None, collector: None, given: Vec::new(), may_vary: false };

fn symbol(sort: Sort) -> Symbol {
    Symbol { sort, is_private: matches!(sort, Sort::Local | Sort::Parameter), ..Symbol::default() }
}

/// A match in another file, about which nothing has been learned.
fn facts(role: Role, form: &Form) -> Facts<'_> {
    Facts {
        role,
        form,
        is_in_code: true,
        is_in_declaring_file: false,
        is_misplaced: false,
        is_beside_escape: false,
        suits_function: true,
        is_taken_from_import: false,
        known: Lead::Nowhere,
        variable: Lead::Nowhere,
        definition: Lead::Nowhere,
        holder: Lead::Nowhere,
        callee: Callee::Unknown,
    }
}

#[test]
fn without_a_lead_only_its_role_can_dismiss_a_name() {
    for (sort, role, expected) in [
        (Sort::Method, Role::Member, Open(Unresolved)),
        (Sort::Method, Role::Name, Not(OutOfScope)),
        (Sort::Method, Role::Unknown, Open(Unresolved)),
        (Sort::Key, Role::Quoted, Open(InString)),
        (Sort::Function, Role::Member, Open(Unresolved)),
        (Sort::Function, Role::Import, Open(Unresolved)),
        (Sort::Function, Role::Key, Not(OutOfScope)),
        (Sort::Function, Role::NotASymbol, Not(NotAName)),
        (Sort::Local, Role::Member, Not(OutOfScope)),
        (Sort::Parameter, Role::Member, Not(OutOfScope)),
        (Sort::Unknown, Role::Key, Open(Unresolved)),
    ] {
        assert_eq!(judge(&symbol(sort), &facts(role, &Form::Plain)), expected, "{sort:?} {role:?}");
    }
    let coarse = Symbol { has_coarse_roles: true, ..symbol(Sort::Method) };
    assert_eq!(judge(&coarse, &facts(Role::Name, &Form::Plain)), Open(Unresolved));
    assert_eq!(judge(&symbol(Sort::Key), &facts(Role::Name, &Form::Shorthand)), Open(Unresolved));
}

#[test]
fn the_surest_lead_decides() {
    use Lead::{Nowhere, Other, Relative};
    for (role, [known, variable, definition, holder], expected) in [
        (Role::Text, [Lead::Symbol, Other, Other, Other], Use),
        (Role::Declaration, [Nowhere, Lead::Symbol, Other, Nowhere], Use),
        (Role::Import, [Nowhere, Lead::Symbol, Other, Nowhere], Open(Rebound)),
        (Role::Import, [Nowhere, Lead::Symbol, Lead::Symbol, Nowhere], Use),
        (Role::Name, [Nowhere, Other, Nowhere, Nowhere], Not(OtherDeclaration)),
        (Role::Member, [Nowhere, Nowhere, Relative(TwinModule), Nowhere], Open(TwinModule)),
        (Role::Member, [Nowhere, Nowhere, Other, Lead::Symbol], Not(OtherDeclaration)),
        (Role::Member, [Nowhere, Nowhere, Nowhere, Lead::Symbol], Use),
    ] {
        let facts = Facts { known, variable, definition, holder, ..facts(role, &Form::Plain) };
        assert_eq!(judge(&symbol(Sort::Function), &facts), expected, "{facts:?}");
    }
}

#[test]
fn a_keyword_is_judged_by_what_it_is_passed_to() {
    let (parameter, field) = (symbol(Sort::Parameter), symbol(Sort::Field));
    for (symbol, callee, expected) in [
        (parameter, Callee::Ours, Use),
        (parameter, Callee::Relative(Override), Open(Override)),
        (parameter, Callee::Unknown, Not(OutOfScope)),
        (Symbol { escapes: true, ..parameter }, Callee::Unknown, Open(Keyword)),
        (Symbol { escapes: true, ..parameter }, Callee::Dependency, Open(Keyword)),
        (Symbol { is_spread_into: true, ..parameter }, Callee::Dependency, Not(OutOfScope)),
        (field, Callee::Collecting, Open(Keyword)),
        (Symbol { is_spread_into: true, ..parameter }, Callee::Collecting, Open(Keyword)),
        (Symbol { is_spread_into: true, ..parameter }, Callee::Closed, Not(OtherDeclaration)),
        (Symbol { is_keyword: true, ..field }, Callee::Ours, Use),
        (Symbol { is_data: true, ..field }, Callee::Dependency, Open(Keyword)),
        (field, Callee::Dependency, Not(OutOfScope)),
    ] {
        assert_eq!(
            judge(&symbol, &Facts { callee, ..facts(Role::Key, &KEYWORD) }),
            expected,
            "{symbol:?} {callee:?}"
        );
    }
    let (escaping, keyword) = (Symbol { escapes: true, ..parameter }, KEYWORD);
    let unsuited = Facts { callee: Callee::Dependency, suits_function: false, ..facts(Role::Key, &keyword) };
    assert_eq!(judge(&escaping, &unsuited), Not(OutOfScope));
    let double = Form::Keyword {
        callee: Some(Position::default()),
        collector: Some(Collector::Attributes),
        given: Vec::new(),
        may_vary: false,
    };
    assert_eq!(judge(&symbol(Sort::Method), &facts(Role::Key, &double)), Open(Mocked));
}

#[test]
fn text_is_open_only_where_it_may_name_such_a_symbol() {
    let [function, method, field] = [Sort::Function, Sort::Method, Sort::Field].map(symbol);
    let path = |qualifier: &str| Mention::Path { qualifier: qualifier.into() };
    for (symbol, mention, holder, expected) in [
        (function, Mention::Prose, Lead::Nowhere, Prose),
        (function, Mention::Exact, Lead::Nowhere, Open(InString)),
        (Symbol { is_private: true, ..function }, Mention::Exact, Lead::Nowhere, Prose),
        (symbol(Sort::Local), Mention::Exact, Lead::Nowhere, Prose),
        (symbol(Sort::Parameter), Mention::Exact, Lead::Nowhere, Prose),
        (field, Mention::Key, Lead::Nowhere, Prose),
        (field, Mention::Member, Lead::Nowhere, Open(InString)),
        (function, Mention::Member, Lead::Nowhere, Prose),
        (Symbol { is_registered: true, ..function }, Mention::Key, Lead::Nowhere, Open(InString)),
        (symbol(Sort::Local), Mention::Script, Lead::Nowhere, Open(InScript)),
        (Symbol { is_data: true, ..field }, Mention::Key, Lead::Nowhere, Open(InString)),
        (function, path("shop.cli"), Lead::Symbol, Use),
        (function, path("cli"), Lead::Symbol, Open(InString)),
        (function, path("os.path"), Lead::Other, Not(OutOfScope)),
        (symbol(Sort::Class), path("shop"), Lead::Other, Open(InString)),
        (method, Mention::Template { is_member: true }, Lead::Nowhere, Open(InTemplate)),
        (function, Mention::Template { is_member: true }, Lead::Nowhere, Prose),
        (function, Mention::Example, Lead::Nowhere, Prose),
        (Symbol { examples_run: true, ..function }, Mention::Example, Lead::Nowhere, Open(InExample)),
        (function, Mention::Script, Lead::Nowhere, Open(InScript)),
        (method, Mention::Computed, Lead::Nowhere, Open(Computed)),
        (field, Mention::Respelled, Lead::Nowhere, Open(Respelled)),
    ] {
        let form = Form::Text(mention);
        assert_eq!(
            judge(&symbol, &Facts { holder, ..facts(Role::Text, &form) }),
            expected,
            "{symbol:?} {form:?}"
        );
    }
    let setting = Form::Text(path("shop.cli"));
    let facts = Facts { holder: Lead::Symbol, is_in_code: false, ..facts(Role::Text, &setting) };
    assert_eq!(judge(&function, &facts), Open(InSetting));
}

#[test]
fn a_seal_dismisses_only_what_needs_the_export_s_module_or_value() {
    let (exact, title) = (Form::Text(Mention::Exact), Form::Text(Mention::Title));
    let (string, member) = (facts(Role::Text, &exact), facts(Role::Member, &Form::Plain));
    for (sort, facts, unsealed, sealed) in [
        (Sort::Function, string, Open(InString), Prose),
        (Sort::Function, Facts { is_in_code: false, ..string }, Open(InSetting), Open(InSetting)),
        (Sort::Class, string, Open(InString), Open(InString)),
        (Sort::Class, Facts { form: &title, ..string }, Open(InString), Prose),
        (Sort::Function, member, Open(Unresolved), Not(OutOfScope)),
        (Sort::Function, Facts { is_taken_from_import: true, ..member }, Open(Unresolved), Open(Unresolved)),
    ] {
        let verdicts = [false, true].map(|is_sealed| judge(&Symbol { is_sealed, ..symbol(sort) }, &facts));
        assert_eq!(verdicts, [unsealed, sealed], "{sort:?} {facts:?}");
    }
}

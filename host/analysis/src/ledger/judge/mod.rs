//! Gives a match its verdict, from facts alone. Whatever nothing proves stays open.

#[cfg(test)]
mod tests;

use messages::inspect::Role;
use messages::ledger::{Collector, Form, Mention, Sort};

use super::verdict::Proof::{NotAName, OtherDeclaration, OutOfScope};
use super::verdict::Verdict::{Not, Open, Prose, Use};
use super::verdict::{Doubt, Verdict};

#[derive(Debug, Clone, Copy, Default)]
pub struct Symbol {
    pub sort: Sort,
    /// It is a module, so a path may name it. A component is defined where its module is, but is none.
    pub is_module: bool,
    /// No other file can see it.
    pub is_private: bool,
    /// Its language's roles do not tell a member from another name.
    pub has_coarse_roles: bool,
    /// A decorator hands it to code that may keep it under its name.
    pub is_registered: bool,
    /// A field that is also handled as data, by its name.
    pub is_data: bool,
    /// A field that its class's constructor takes as a keyword.
    pub is_keyword: bool,
    /// A parameter whose function is called with `**`, so that any keyword or key may reach it.
    pub is_spread_into: bool,
    /// A parameter whose function is handed on, so that it may be called under any name.
    pub escapes: bool,
    pub examples_run: bool,
    /// An export that the project's code can reach only by its name in code.
    pub is_sealed: bool,
}

/// Where following something from a match ends.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Lead {
    Symbol,
    Relative(Doubt),
    Other,
    #[default]
    Nowhere,
}

/// What is called with a keyword.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Callee {
    /// The symbol's function or class.
    Ours,
    Relative(Doubt),
    /// One of the project's that takes only the keywords it declares.
    Closed,
    /// One of the project's that takes any.
    Collecting,
    Dependency,
    #[default]
    Unknown,
}

#[derive(Debug, Clone, Copy)]
pub struct Facts<'a> {
    pub role: Role,
    pub form: &'a Form,
    /// In a source file of the symbol's language.
    pub is_in_code: bool,
    pub is_in_declaring_file: bool,
    /// No symbol of its kind can stand in the match's place.
    pub is_misplaced: bool,
    /// In a file that hands on the parameter's function.
    pub is_beside_escape: bool,
    /// A keyword in a call whose other keywords the parameter's function takes too.
    pub suits_function: bool,
    /// A member of something that only imported and global names lead to.
    pub is_taken_from_import: bool,
    /// What the server's references, the exports and the aliases have shown.
    pub known: Lead,
    /// By the other bindings of its variable.
    pub variable: Lead,
    /// By the server's definition.
    pub definition: Lead,
    /// By the object or module that it is taken from.
    pub holder: Lead,
    pub callee: Callee,
}

pub fn judge(symbol: &Symbol, facts: &Facts) -> Verdict {
    at_a_glance(symbol, facts).unwrap_or_else(|| by_definition(symbol, facts))
}

/// The verdict on a match that needs no question to the server.
pub fn at_a_glance(symbol: &Symbol, facts: &Facts) -> Option<Verdict> {
    let (sort, role) = (symbol.sort, facts.role);
    if let Some(verdict) = settled(facts.known) {
        return Some(verdict);
    }
    // The server tells only what the variable is, and not whose member is read.
    if *facts.form == Form::Unpacked && !symbol.is_private {
        return Some(Open(Doubt::Unresolved));
    }
    // An import that shares the symbol's variable may bring something else.
    if let Some(verdict) = settled(facts.variable).filter(|_| role != Role::Import) {
        return Some(verdict);
    }
    Some(match (facts.form, role) {
        // A type checker knows whose key it is.
        (_, Role::Quoted) if sort == Sort::Key => return None,
        (Form::Text(mention), _) => by_mention(symbol, facts, mention),
        (_, Role::Text | Role::Quoted) => Prose,
        (_, Role::NotASymbol) if !symbol.is_module => Not(NotAName),
        _ if facts.is_misplaced => Not(OutOfScope),
        _ if symbol.has_coarse_roles && !sort.is_top_level() => return None,
        (Form::Mocked { .. }, _) if sort.is_top_level() && !symbol.is_private => {
            settled(facts.holder).unwrap_or(Open(Doubt::Mocked))
        }
        (Form::Keyword { collector: Some(Collector::Attributes), .. }, _) if sort.is_top_level() => {
            Open(Doubt::Mocked)
        }
        (_, Role::Key | Role::Attribute) if sort.is_top_level() => Not(OutOfScope),
        _ if symbol.has_coarse_roles => return None,
        (Form::Keyword { .. }, _) if sort == Sort::Parameter => return None,
        (_, Role::Member | Role::Key) if matches!(sort, Sort::Local | Sort::Parameter) => Not(OutOfScope),
        (_, Role::Name | Role::Declaration | Role::Import)
            if sort == Sort::Parameter && !facts.is_in_declaring_file =>
        {
            Not(OutOfScope)
        }
        (_, Role::Member) if sort.is_top_level() && symbol.is_private => Not(OutOfScope),
        (Form::Shorthand | Form::Mocked { .. } | Form::Unpacked, _) => return None,
        (_, Role::Name) if sort.is_member() && !facts.is_in_declaring_file => Not(OutOfScope),
        _ => return None,
    })
}

fn settled(lead: Lead) -> Option<Verdict> {
    match lead {
        Lead::Symbol => Some(Use),
        Lead::Relative(doubt) => Some(Open(doubt)),
        Lead::Other => Some(Not(OtherDeclaration)),
        Lead::Nowhere => None,
    }
}

fn by_definition(symbol: &Symbol, facts: &Facts) -> Verdict {
    if facts.variable == Lead::Symbol && facts.definition != Lead::Symbol {
        return Open(Doubt::Rebound);
    }
    if *facts.form == Form::Dependent && symbol.sort == Sort::Function && facts.definition == Lead::Other {
        return Open(Doubt::Unresolved);
    }
    let by_server = settled(facts.definition).or_else(|| settled(facts.holder));
    by_server.unwrap_or_else(|| match (facts.form, facts.role) {
        (_, Role::NotASymbol) => Not(NotAName),
        _ if symbol.has_coarse_roles => Open(Doubt::Unresolved),
        (Form::Keyword { collector, .. }, _) => by_callee(symbol, facts, *collector),
        (_, Role::Quoted) => Open(Doubt::InString),
        (_, Role::Member) if symbol.is_sealed && !facts.is_taken_from_import => Not(OutOfScope),
        // In the declaring file, code that the server deems unreachable may declare it again.
        (_, Role::Declaration) if symbol.sort.is_top_level() && !facts.is_in_declaring_file => {
            Not(OtherDeclaration)
        }
        _ => Open(Doubt::Unresolved),
    })
}

/// For a keyword that leads to no parameter.
fn by_callee(symbol: &Symbol, facts: &Facts, collector: Option<Collector>) -> Verdict {
    let open_if = |may_reach: bool| if may_reach { Open(Doubt::Keyword) } else { Not(OutOfScope) };
    let is_parameter = symbol.sort == Sort::Parameter;
    // Beside the escape, some keywords may be for what takes the function, as in `add_job(f, every=5, a=1)`.
    let may_be_passed_on = facts.is_beside_escape || (symbol.escapes && facts.suits_function);
    match (facts.callee, collector) {
        (Callee::Ours, _) if is_parameter || symbol.is_keyword => Use,
        (Callee::Relative(doubt), _) if is_parameter || symbol.is_keyword => Open(doubt),
        (Callee::Closed, None) => Not(OtherDeclaration),
        _ if symbol.sort == Sort::Unknown => Open(Doubt::Unresolved),
        (_, Some(Collector::Attributes)) if !is_parameter => Open(Doubt::Mocked),
        // It may set an attribute from each keyword.
        (Callee::Collecting, None) if symbol.sort == Sort::Field => Open(Doubt::Keyword),
        // A framework's own functions take a field's name, as in `filter(total=1)`.
        _ if !is_parameter => open_if(symbol.is_data),
        // A dependency can pass keywords on only to a function that it was handed, as a signal's `send` does.
        (Callee::Dependency, None | Some(Collector::Attributes)) => open_if(may_be_passed_on),
        _ => open_if(symbol.is_spread_into || may_be_passed_on),
    }
}

fn by_mention(symbol: &Symbol, facts: &Facts, mention: &Mention) -> Verdict {
    let sort = symbol.sort;
    let as_data = if facts.is_in_code { Doubt::InString } else { Doubt::InSetting };
    let open_if = |may_name: bool, doubt| if may_name { Open(doubt) } else { Prose };
    // Where roles are coarse, a symbol of unknown sort is a local.
    if sort == Sort::Local || (sort == Sort::Unknown && symbol.has_coarse_roles) {
        return open_if(*mention == Mention::Script && facts.is_in_code, Doubt::InScript);
    }
    if sort == Sort::Parameter {
        return match mention {
            Mention::Exact | Mention::Title | Mention::Key => {
                open_if(symbol.is_spread_into || facts.is_beside_escape, as_data)
            }
            Mention::Slot => open_if(facts.is_beside_escape, as_data),
            Mention::Template { is_member: false } => open_if(facts.is_beside_escape, Doubt::InTemplate),
            Mention::Script => open_if(facts.is_beside_escape, Doubt::InScript),
            Mention::Example => open_if(facts.is_beside_escape && symbol.examples_run, Doubt::InExample),
            _ => Prose,
        };
    }
    let is_sealed = symbol.is_sealed && facts.is_in_code;
    // Any instance tells its class's name, through `constructor.name` and the like.
    let is_nameable = !(symbol.is_private || is_sealed) || sort == Sort::Class;
    match mention {
        Mention::Prose | Mention::Foreign => Prose,
        Mention::Exact => open_if(is_nameable, as_data),
        Mention::Title => open_if(is_nameable && !is_sealed, as_data),
        Mention::Member => open_if(sort.is_member(), as_data),
        Mention::Key if symbol.is_registered && sort.is_top_level() => open_if(facts.is_in_code, as_data),
        Mention::Key | Mention::Slot | Mention::Head => open_if(symbol.is_data, as_data),
        Mention::Path { qualifier } => match facts.holder {
            // A short path may as well be a message's key, unless it is given to what patches by name.
            Lead::Symbol if facts.is_in_code && (facts.role == Role::Member || qualifier.contains('.')) => {
                Use
            }
            // A framework may know a class or a handler by a label, as in `shop.Order`.
            Lead::Other if qualifier.contains('.') || !(symbol.is_registered || sort == Sort::Class) => {
                Not(OutOfScope)
            }
            _ => open_if(!symbol.is_private, as_data),
        },
        Mention::Template { is_member: true } => open_if(!sort.is_top_level(), Doubt::InTemplate),
        Mention::Template { is_member: false } => open_if(!symbol.is_private, Doubt::InTemplate),
        Mention::Example => open_if(symbol.examples_run, Doubt::InExample),
        Mention::Script => Open(Doubt::InScript),
        Mention::Respelled => Open(Doubt::Respelled),
        Mention::Computed => open_if(!symbol.is_private, Doubt::Computed),
    }
}

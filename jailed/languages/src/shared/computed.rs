//! Strings from which code builds a name at run time, as in `getattr(self, "parse_" + kind)`.

use std::sync::LazyLock;

use regex::Regex;

use super::prose::Around;

/// A string with a hole, one that is joined to more text, or one that only starts a name.
static FRAGMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x-u)
        ["'`] (?<start>\w*) (?:%s|\$?\{[\w.()\[\]!:\ ]*\}) (?<end>\w*) ["'`]
        | ["'`] (?<first>\w+) ["'`] \s* \+
        | \+ \s* ["'`] (?<last>\w+) ["'`]
        | starts[wW]ith\( ["'`] (?<tested>\w+) ["'`]
        | ["'`] (?<dangling>[a-zA-Z]\w*_) ["'`]"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// How a language looks a name up by a string.
pub struct Reflection {
    /// A file with none of these looks nothing up.
    pub signs: &'static [&'static str],
    /// Whether a fragment, which is the name here, is looked up.
    pub looks_up: fn(Around) -> Option<Lookup>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Lookup {
    Members,
    Anything,
}

pub struct Computed {
    pub offset: usize,
    start: String,
    end: String,
    lookup: Lookup,
}

impl Computed {
    pub fn fits(&self, name: &str, is_member: bool) -> bool {
        let middle = name.strip_prefix(&self.start).and_then(|rest| rest.strip_suffix(&self.end));
        middle.is_some_and(|middle| !middle.is_empty()) && (is_member || self.lookup == Lookup::Anything)
    }
}

pub fn find(text: &str, reflection: &Reflection) -> Vec<Computed> {
    if !reflection.signs.iter().any(|sign| memchr::memmem::find(text.as_bytes(), sign.as_bytes()).is_some()) {
        return Vec::new();
    }
    let computed = |found: regex::Match| {
        let lookup = (reflection.looks_up)(Around::new(text, found.range()))?;
        let parts = FRAGMENT.captures(found.as_str())?;
        let part =
            |names: &[&str]| names.iter().find_map(|name| parts.name(name)).map_or("", |it| it.as_str());
        let (start, end) = (part(&["start", "first", "tested", "dangling"]), part(&["end", "last"]));
        // A hole with nothing around it fits every name, so only the strings that fill it tell anything.
        let is_telling = !start.is_empty() || !end.is_empty();
        is_telling.then(|| Computed { offset: found.start(), start: start.into(), end: end.into(), lookup })
    };
    FRAGMENT.find_iter(text).filter_map(computed).collect()
}

#[cfg(test)]
mod tests {

    #[test]
    fn a_name_fits_a_fragment_only_where_that_is_looked_up() {
        for (language, text, name, fits) in [
            ("python", "getattr(self, 'do_' + order)()", "do_wave", [true, false]),
            ("python", "getattr(self, 'do_' + order)()", "undo_wave", [false, false]),
            ("python", "name = f'visit_{kind.lower()}'\ngetattr(module, name)", "visit_a", [true, true]),
            ("python", "globals()['%s_view' % page]", "home_view", [true, true]),
            ("python", "[n for n in dir(self) if n.startswith('check')]", "check_a", [true, false]),
            ("python", "getattr(self, '_' + name)", "_a", [true, false]),
            ("python", "getattr(self, f'{name}')", "a", [false, false]),
            ("python", "print('do_' + order)", "do_wave", [false, false]),
            ("typescript", "this['on' + event]()", "onClose", [true, false]),
            ("typescript", "const key = `${kind}Handler`;\nall[key]()", "mailHandler", [true, true]),
            ("typescript", "const list = ['on' + event]", "onClose", [false, false]),
        ] {
            let found = super::find(text, &crate::named(language).unwrap().evidence.unwrap().reflection);
            let found = [true, false].map(|is_member| found.iter().any(|it| it.fits(name, is_member)));
            assert_eq!(found, fits, "{name} in {text}");
        }
    }
}

//! A tree-sitter grammar, with its ready-made queries.

/// In the order of [`Queries::in_order`].
pub const READY_MADE: [&str; 4] = ["functions", "classes", "imports", "calls"];

pub struct Grammar {
    /// Its own name, then others that select it too.
    pub names: &'static [&'static str],
    pub extensions: &'static [&'static str],
    pub language: fn() -> tree_sitter::Language,
    pub queries: Queries,
}

pub struct Queries {
    pub functions: &'static str,
    /// Also the language's other kinds of named type. Empty if it has none.
    pub classes: &'static str,
    pub imports: &'static str,
    pub calls: &'static str,
}

impl Queries {
    pub fn in_order(&self) -> [&'static str; 4] {
        [self.functions, self.classes, self.imports, self.calls]
    }
}

//! What is known about a value of a script.

use std::collections::HashMap;
use std::rc::Rc;

use crate::shell::{Data, Origin, UNKNOWN, paths};

#[derive(Clone)]
pub(super) struct Value {
    pub data: Data,
    pub shape: Shape,
}

#[derive(Clone)]
pub(super) enum Shape {
    Plain,
    /// Something of a library or of the language: the module that it starts from, and its last name.
    /// `requests.Session().post` is `requests` and `post`. A built-in or a module itself has no first part.
    Library(Rc<str>, Rc<str>),
    /// `os.environ` or `process.env`.
    Environment,
    List(Rc<[Value]>),
    /// These are indices into the machine's tables.
    Object(usize),
    Function(usize),
    Connection(usize),
    /// The path of a file that is open for writing.
    Writer(Rc<str>),
}

/// A scope, a module, a map, or a class. All instances of a class share its fields.
#[derive(Default)]
pub(super) struct Object {
    pub fields: HashMap<String, Value>,
    /// The outer scope, or the base class.
    pub parent: Option<usize>,
    pub kind: ObjectKind,
    /// Of all that was put into a map, and of what was put there under a key that is not known.
    pub origin: Origin,
    pub unnamed: Origin,
}

#[derive(Default, Clone, PartialEq)]
pub(super) enum ObjectKind {
    #[default]
    Scope,
    Map,
    Class,
    /// A directory of Python modules.
    Package(String),
}

impl Default for Value {
    fn default() -> Self {
        Self::unknown(Origin::default())
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Self {
        Self { data, shape: Shape::Plain }
    }
}

impl Value {
    pub fn unknown(origin: Origin) -> Self {
        Data::unknown(origin).into()
    }

    pub fn of(shape: Shape) -> Self {
        Self { shape, ..Self::default() }
    }

    pub fn text(&self) -> &str {
        &self.data.text
    }

    pub fn is_known(&self) -> bool {
        self.text() != UNKNOWN || !matches!(self.shape, Shape::Plain)
    }

    /// Of two values that something may have, the one that says more, with the origins of both.
    pub fn or(self, other: Self) -> Self {
        let weight = |value: &Self| match value.text() {
            text if paths::is_notable(text) => 5,
            text if text.contains("://") && !paths::is_loopback(text) => 4,
            _ if !matches!(value.shape, Shape::Plain | Shape::Library(..)) => 3,
            // An empty default says nothing of the value, and would make `/` of a path that is built on it.
            "" => 0,
            _ => 1 + usize::from(value.is_known()),
        };
        let (mut chosen, rest) = if weight(&other) > weight(&self) { (other, self) } else { (self, other) };
        chosen.data.origin.add(rest.data.origin);
        chosen
    }
}

/// A call's arguments, once they are evaluated.
#[derive(Default, Clone)]
pub(super) struct Arguments {
    pub listed: Vec<Value>,
    pub named: Vec<(String, Value)>,
}

impl Arguments {
    pub fn of(listed: Vec<Value>) -> Self {
        Self { listed, named: Vec::new() }
    }

    pub fn all(&self) -> impl Iterator<Item = &Value> {
        self.listed.iter().chain(self.named.iter().map(|(_, value)| value))
    }

    pub fn by_name(&self, name: &str) -> Option<&Value> {
        self.named.iter().find(|(it, _)| it == name).map(|(_, value)| value)
    }

    /// The argument at this position, or else the one of this name.
    pub fn get(&self, index: usize, name: &str) -> Value {
        self.listed.get(index).or(self.by_name(name)).cloned().unwrap_or_default()
    }
}

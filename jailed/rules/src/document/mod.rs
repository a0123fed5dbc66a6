//! One tree for every configuration format. It keeps duplicate keys, since hosts differ on which one wins.

pub(crate) mod front_matter;
pub(crate) mod ini;
pub(crate) mod yaml;

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const MAX_DEPTH: usize = 64;
const TOO_DEEP: &str = "it is nested too deeply";

#[derive(Clone)]
pub(crate) struct Node {
    pub range: Range<usize>,
    pub value: Value,
}

/// Shared, so that a YAML alias copies nothing.
#[derive(Clone)]
pub(crate) enum Value {
    Text(Rc<str>),
    List(Rc<[Node]>),
    Map(Rc<[(String, Node)]>),
}

/// The error says why the text does not parse.
pub(crate) type Parsed = Result<Node, String>;

impl Node {
    pub fn scalar(range: Range<usize>, text: &str) -> Self {
        Self { range, value: Value::Text(text.into()) }
    }

    pub fn map(range: Range<usize>, entries: Vec<(String, Self)>) -> Self {
        Self { range, value: Value::Map(entries.into()) }
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub fn entries(&self) -> &[(String, Self)] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    /// A list's elements, or else the node alone.
    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { std::slice::from_ref(self) }
    }

    /// Every value under this key.
    pub fn get<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Self> {
        self.entries().iter().filter(move |(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
    }

    /// The text under this key, or that of its list's elements.
    pub fn texts<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.get(key).flat_map(Self::items).filter_map(Self::text)
    }
}

/// The same whatever the file's format, spacing and comments. Text is quoted only inside a list or map.
impl fmt::Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.text() {
            Some(text) => out.write_str(text),
            None => write!(out, "{self:?}"),
        }
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.value {
            Value::Text(text) => write!(out, "{text:?}"),
            Value::List(items) => out.debug_list().entries(items.iter()).finish(),
            Value::Map(entries) => out.debug_map().entries(entries.iter().map(|(k, v)| (k, v))).finish(),
        }
    }
}

pub(crate) fn json(text: &str) -> Parsed {
    fn convert(value: &ast::Value, text: &str, depth: usize) -> Parsed {
        let range = value.start()..value.end();
        let child = |value| convert(value, text, depth + 1);
        let value = match value {
            _ if depth > MAX_DEPTH => return Err(TOO_DEEP.into()),
            ast::Value::StringLit(string) => Value::Text(string.value.as_ref().into()),
            ast::Value::Array(array) => {
                Value::List(array.elements.iter().map(child).collect::<Result<_, _>>()?)
            }
            ast::Value::Object(object) => {
                let entries =
                    object.properties.iter().map(|it| Ok((it.name.as_str().into(), child(&it.value)?)));
                Value::Map(entries.collect::<Result<_, String>>()?)
            }
            _ => Value::Text(text[range.clone()].into()),
        };
        Ok(Node { range, value })
    }
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    match parsed.map_err(|error| error.to_string())?.value {
        Some(value) => convert(&value, text, 0),
        None => Ok(Node::map(0..0, Vec::new())),
    }
}

pub(crate) fn toml(text: &str) -> Parsed {
    fn table(table: &DeTable, text: &str, depth: usize) -> Result<Value, String> {
        let entries =
            table.iter().map(|(key, it)| Ok((key.get_ref().to_string(), convert(it, text, depth + 1)?)));
        entries.collect::<Result<_, _>>().map(Value::Map)
    }
    fn convert(spanned: &Spanned<DeValue>, text: &str, depth: usize) -> Parsed {
        let value = match spanned.get_ref() {
            _ if depth > MAX_DEPTH => return Err(TOO_DEEP.into()),
            DeValue::String(string) => Value::Text(string.as_ref().into()),
            DeValue::Array(items) => Value::List(
                items.iter().map(|item| convert(item, text, depth + 1)).collect::<Result<_, _>>()?,
            ),
            DeValue::Table(entries) => table(entries, text, depth)?,
            _ => Value::Text(text[spanned.span()].into()),
        };
        Ok(Node { range: spanned.span(), value })
    }
    let top = DeTable::parse(text).map_err(|error| error.message().to_owned())?;
    Ok(Node { range: 0..text.len(), value: table(top.get_ref(), text, 0)? })
}

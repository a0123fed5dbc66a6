//! What the syntax says about calls, where a language server's own hierarchy falls short.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use protocol::Position;

/// What the names that start at some positions declare. The answer has the shape of `files`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DescribeCallables {
    pub files: Vec<(PathBuf, Vec<Position>)>,
    pub with_sites: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Callable {
    pub name: String,
    pub form: Form,
    /// Where the name starts in each of its declarations: overloads, or a getter and its setter.
    pub parts: Vec<Position>,
    /// The names in its bodies that may be called.
    pub sites: Vec<Site>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    Function,
    Class,
    /// Reading or assigning it is a call.
    Accessor,
    /// A variable whose value is made from a function written there, as in `once(() => 7)`.
    Wrapper,
    /// Any other variable. It may hold a function, as in `memo(slow)`.
    Value,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Site {
    pub name: String,
    pub position: Position,
    pub mention: Mention,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mention {
    Called,
    /// A member that is read or assigned.
    Accessed,
    /// Given to a variable outside any function, as it is or through a wrapper.
    Handed,
}

/// How the names that start at some positions are used. The answer has the shape of `files`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DescribeMentions {
    pub files: Vec<(PathBuf, Vec<Position>)>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Mentioned {
    pub mention: Option<Mention>,
    /// The variable or field, outside any function, whose wrapped function holds the name or is it.
    pub wrapper: Option<(String, Position)>,
}

//! What every language builds on. Nothing here knows one language from another.

pub mod computed;
pub mod disk;
pub mod evidence;
pub mod grammar;
pub mod heads;
pub mod language;
pub mod notebook;
pub mod os;
pub mod outline;
pub mod positions;
pub mod prose;
pub mod source;
pub(crate) mod syntactic;
pub mod syntax;
mod trees;
pub mod unsaved;
pub mod words;

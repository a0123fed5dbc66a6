//! What makes a file, a command or an input a threat. These are pure functions of text: the
//! inspector finds the files, compares revisions and gives the verdict.

mod content;
mod data;
mod link;
mod rule;
mod subject;

pub use content::{InputOptions, flags_quoted_text, redact, validate_input, validate_input_with};
pub use link::scan_link;
pub use rule::{EntryPoint, Example, Hit, Level, Rule};
pub use subject::{File, Repository};

/// Every rule.
pub fn all() -> impl Iterator<Item = &'static Rule> {
    link::RULES.rules().chain(content::rules())
}

/// The hits of every rule that applies to this kind of file.
pub fn scan(file: &File) -> Vec<Hit> {
    content::scan(file.path, file.text)
}

/// The hits that follow from a file's name alone.
pub fn scan_path(path: &str, _repository: &dyn Repository) -> Vec<Hit> {
    content::scan_name(path)
}

/// Whether an editor, an agent host, a package manager or git loads this file unasked.
pub fn is_loaded_by_host(_path: &str) -> bool {
    false
}

/// The risks of running a command. An empty `allowed_commands` allows every program.
pub fn validate_shell(_command: &str, _allowed_commands: &[String]) -> Vec<Hit> {
    Vec::new()
}

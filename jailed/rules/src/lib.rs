//! What makes a file, a command or an input a threat. These are pure functions of text: the
//! inspector finds the files, compares revisions and gives the verdict.

mod auto_run;
mod content;
mod data;
mod document;
mod link;
mod rule;
mod shell;
mod skill;
mod subject;
mod workflow;

pub use auto_run::{is_loaded_by_host, may_name_scripts};
pub use content::{InputOptions, flags_quoted_text, is_prose, redact, scan_secrets, validate_input};
pub use link::scan_link;
pub use rule::{Hit, Level, Rule};
pub use shell::validate_shell;
pub use skill::{instructs_agent, is_judged_as_instructions};
pub use subject::{File, Repository};

/// The hits of every rule that applies to this kind of file.
pub fn scan(file: &File) -> Vec<Hit> {
    let mut hits = content::scan(file.path, file.text);
    hits.extend(auto_run::scan(file));
    hits.extend(skill::scan(file));
    hits.extend(workflow::scan(file));
    hits
}

/// The hits that follow from a file's name alone.
pub fn scan_path(path: &str, repository: &dyn Repository) -> Vec<Hit> {
    let mut hits = content::scan_name(path);
    hits.extend(auto_run::scan_path(path, repository));
    hits
}

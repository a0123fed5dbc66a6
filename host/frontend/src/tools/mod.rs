//! The tools. Each is one file, and MCP and the command line run them alike.

#[macro_use]
mod text;

mod analyze_impact;
mod answer;
mod arguments;
mod call_hierarchy;
mod compat;
mod definition;
mod diagnostics;
mod diff_text;
mod document_symbols;
mod find_dead_code;
mod findings;
mod git_branch_status;
mod git_commit_history;
mod git_compare_branches;
mod git_diff;
mod git_init;
mod git_rows;
mod git_show_changes;
mod git_status;
mod hits;
mod hover;
mod impact_graph;
mod page;
mod place;
mod read_code;
mod refactor_extract_function;
mod refactor_inline_variable;
mod refactor_move_to_file;
mod refactor_rename;
mod refactoring;
mod references;
mod repo_structure;
pub mod roots;
mod run;
mod scan_file;
mod scan_repo;
mod search_syntax;
mod search_text;
pub mod spelling;
mod symbol_rows;
mod validate_input;
mod validate_shell;
mod workspace_symbols;

use std::path::PathBuf;
use std::sync::LazyLock;

use analysis::Context;
use answer::Answer;
pub use answer::{Outcome, weak_jail};
pub use arguments::{Arguments, Schema};
use futures_util::future::BoxFuture;
use protocol::{Code, Result};
pub use run::run;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Toolset {
    Lsp,
    Repo,
    Scan,
    Refactor,
    Git,
    Compat,
    Roots,
}

/// A tool is the type of its arguments. The fields' comments are shown to the model.
trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &'static str;
    const TOOLSET: Toolset;
    /// It has another server's name, so only the `compat` toolset lists it.
    const IS_COMPAT: bool = false;
    const DESCRIPTION: &'static str;
    /// It changes files, if the user allows that.
    const CAN_WRITE: bool = matches!(Self::TOOLSET, Toolset::Refactor);

    fn needs_root(_: &Arguments) -> bool {
        true
    }

    fn writes(arguments: &Arguments) -> bool {
        arguments.get("apply").is_some_and(|apply| *apply == true)
    }

    fn run(self, cx: &Context) -> impl Future<Output = Result<Answer>> + Send;
}

pub struct Entry {
    pub name: &'static str,
    /// The toolset that lists it.
    pub toolset: Toolset,
    /// The toolset that must be on for it to run.
    belongs_to: Toolset,
    pub description: &'static str,
    pub schema: fn() -> Schema,
    pub can_write: bool,
    writes: fn(&Arguments) -> bool,
    /// Turns an alias's arguments into those of its tool.
    adapt: fn(Arguments) -> Result<Arguments>,
    needs_root: fn(&Arguments) -> bool,
    run: for<'a> fn(&'a Context, Arguments) -> BoxFuture<'a, Result<Answer>>,
}

fn entry<T: Tool>() -> Entry {
    Entry {
        name: T::NAME,
        toolset: if T::IS_COMPAT { Toolset::Compat } else { T::TOOLSET },
        belongs_to: T::TOOLSET,
        description: T::DESCRIPTION,
        schema: Schema::of::<T>,
        can_write: T::CAN_WRITE,
        writes: T::writes,
        adapt: Ok,
        needs_root: T::needs_root,
        run: |cx, arguments| Box::pin(answer::<T>(cx, arguments)),
    }
}

async fn answer<T: Tool>(cx: &Context, arguments: Arguments) -> Result<Answer> {
    let file = arguments.get("file").and_then(|file| file.as_str()).map(PathBuf::from);
    match (arguments::parse::<T>(arguments)?.run(cx).await, file) {
        (Err(error), Some(file)) => Err(cx.with_file_hint(error, &file).await),
        (other, _) => other,
    }
}

pub static ALL: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let own = [
        entry::<definition::Definition>(),
        entry::<references::References>(),
        entry::<hover::Hover>(),
        entry::<document_symbols::DocumentSymbols>(),
        entry::<workspace_symbols::WorkspaceSymbols>(),
        entry::<call_hierarchy::CallHierarchy>(),
        entry::<diagnostics::Diagnostics>(),
        // The repo toolset.
        entry::<repo_structure::RepoStructure>(),
        entry::<read_code::ReadCode>(),
        entry::<search_text::SearchText>(),
        entry::<search_syntax::SearchSyntax>(),
        entry::<analyze_impact::AnalyzeImpact>(),
        entry::<find_dead_code::FindDeadCode>(),
        // The scan toolset.
        entry::<scan_repo::ScanRepo>(),
        entry::<scan_file::ScanFile>(),
        entry::<validate_shell::ValidateShell>(),
        entry::<validate_input::ValidateInput>(),
        // The refactor toolset.
        entry::<refactor_rename::RefactorRename>(),
        entry::<refactor_extract_function::ExtractFunction>(),
        entry::<refactor_inline_variable::InlineVariable>(),
        entry::<refactor_move_to_file::MoveToFile>(),
        // The git toolset.
        entry::<git_status::GitStatus>(),
        entry::<git_commit_history::GitCommitHistory>(),
        entry::<git_compare_branches::GitCompareBranches>(),
        entry::<git_diff::GitDiff>(),
        entry::<git_init::GitInit>(),
        entry::<git_branch_status::GitBranchStatus>(),
        entry::<git_show_changes::GitShowChanges>(),
    ];
    own.into_iter().chain(compat::aliases()).collect()
});

impl Toolset {
    fn is_extra(&self) -> bool {
        matches!(self, Self::Compat | Self::Roots)
    }
}

/// The default toolsets apply unless one of them is named.
pub fn enabled(toolsets: &[Toolset]) -> impl Iterator<Item = &'static Entry> {
    ALL.iter().filter(|entry| {
        toolsets.contains(&entry.toolset)
            || (entry.toolset != Toolset::Compat && toolsets.iter().all(Toolset::is_extra))
    })
}

pub fn find(name: &str, toolsets: &[Toolset]) -> Result<&'static Entry> {
    if [roots::PREPARE, roots::AUTHORIZE].contains(&name) {
        return Err(roots::unavailable());
    }
    let is_enabled = |toolset| enabled(toolsets).any(|entry| entry.toolset == toolset);
    ALL.iter().find(|entry| entry.name == name && is_enabled(entry.belongs_to)).ok_or_else(|| {
        let names: Vec<_> = enabled(toolsets).map(|entry| entry.name).collect();
        let cause = match ALL.iter().any(|entry| entry.name == name) {
            true => format!("--toolsets leaves out `{name}`"),
            false => format!("there is no tool `{name}`"),
        };
        Code::InvalidArgument.because(format!("{cause}. The tools are {}", names.join(", ")))
    })
}

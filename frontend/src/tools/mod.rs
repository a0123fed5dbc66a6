//! The tools. Each is one file, and MCP and the command line run them alike.

mod answer;
mod arguments;
mod call_hierarchy;
mod definition;
mod diagnostics;
mod document_symbols;
mod git_branch_status;
mod git_commit_history;
mod git_compare_branches;
mod git_diff;
mod git_rows;
mod git_show_changes;
mod git_status;
mod hits;
mod hover;
mod page;
mod place;
mod read_code;
mod references;
mod repo_structure;
pub mod roots;
mod run;
mod search_syntax;
mod search_text;
mod workspace_symbols;

use std::sync::LazyLock;

use analysis::Context;
use answer::Answer;
pub use answer::{Outcome, count};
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
    Git,
    Roots,
}

/// A tool is the type of its arguments. The fields' comments are shown to the model.
trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &'static str;
    const TOOLSET: Toolset;
    const DESCRIPTION: &'static str;

    fn run(self, cx: &Context) -> impl Future<Output = Result<Answer>> + Send;
}

pub struct Entry {
    pub name: &'static str,
    pub toolset: Toolset,
    pub description: &'static str,
    pub schema: Schema,
    run: for<'a> fn(&'a Context, Arguments) -> BoxFuture<'a, Result<Answer>>,
}

fn entry<T: Tool>() -> Entry {
    Entry {
        name: T::NAME,
        toolset: T::TOOLSET,
        description: T::DESCRIPTION,
        schema: Schema::of::<T>(),
        run: |cx, arguments| Box::pin(async move { arguments::parse::<T>(arguments)?.run(cx).await }),
    }
}

pub static ALL: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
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
        // The scan toolset.

        // The git toolset.
        entry::<git_status::GitStatus>(),
        entry::<git_commit_history::GitCommitHistory>(),
        entry::<git_compare_branches::GitCompareBranches>(),
        entry::<git_diff::GitDiff>(),
        entry::<git_branch_status::GitBranchStatus>(),
        entry::<git_show_changes::GitShowChanges>(),
    ]
});

/// An empty list of toolsets means the default ones.
pub fn enabled(toolsets: &[Toolset]) -> impl Iterator<Item = &'static Entry> {
    ALL.iter().filter(|entry| toolsets.is_empty() || toolsets.contains(&entry.toolset))
}

pub fn find(name: &str, toolsets: &[Toolset]) -> Result<&'static Entry> {
    if [roots::PREPARE, roots::AUTHORIZE].contains(&name) {
        return Err(roots::unavailable());
    }
    enabled(toolsets).find(|entry| entry.name == name).ok_or_else(|| {
        let names: Vec<_> = enabled(toolsets).map(|entry| entry.name).collect();
        let cause = match ALL.iter().any(|entry| entry.name == name) {
            true => format!("--toolsets leaves out `{name}`"),
            false => format!("there is no tool `{name}`"),
        };
        Code::InvalidArgument.because(format!("{cause}. The tools are {}", names.join(", ")))
    })
}

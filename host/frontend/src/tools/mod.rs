//! The tools. Each is one file in its toolset's folder, and MCP and the command line run them alike.

#[macro_use]
mod plumbing;

mod compat;
mod git;
mod lsp;
mod prelude;
mod refactor;
mod repo;
pub mod roots;
mod scan;

use std::path::PathBuf;
use std::sync::LazyLock;

use analysis::Context;
use futures_util::future::BoxFuture;
use plumbing::answer::Answer;
pub use plumbing::answer::{Outcome, weak_jail};
pub use plumbing::arguments::{Arguments, Schema};
pub use plumbing::run::{Caller, begin, run};
pub use plumbing::spelling;
use protocol::{Code, Result};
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
    const DESCRIPTION: &'static str;
    /// It changes files, if the user allows that. Every refactoring does, without saying so here.
    const CAN_WRITE: bool = false;

    fn needs_root(_: &Arguments) -> bool {
        true
    }

    fn writes(arguments: &Arguments) -> bool {
        arguments.get("apply").is_some_and(|apply| *apply == true)
    }

    fn run(self, cx: &Context) -> impl Future<Output = Result<Answer>> + Send;
}

pub struct Registration {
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

fn entry<T: Tool>(toolset: Toolset) -> Registration {
    Registration {
        name: T::NAME,
        toolset,
        belongs_to: toolset,
        description: T::DESCRIPTION,
        schema: Schema::of::<T>,
        can_write: T::CAN_WRITE || toolset == Toolset::Refactor,
        writes: T::writes,
        adapt: Ok,
        needs_root: T::needs_root,
        run: |cx, arguments| Box::pin(answer::<T>(cx, arguments)),
    }
}

async fn answer<T: Tool>(cx: &Context, arguments: Arguments) -> Result<Answer> {
    let file = arguments.get("file").and_then(|file| file.as_str()).map(PathBuf::from);
    match (plumbing::arguments::parse::<T>(arguments)?.run(cx).await, file) {
        (Err(error), Some(file)) => Err(cx.with_file_hint(error, &file).await),
        (other, _) => other,
    }
}

pub static ALL: LazyLock<Vec<Registration>> = LazyLock::new(|| {
    let own = [
        (Toolset::Lsp, lsp::TOOLS),
        (Toolset::Repo, repo::TOOLS),
        (Toolset::Scan, scan::TOOLS),
        (Toolset::Refactor, refactor::TOOLS),
        (Toolset::Git, git::TOOLS),
    ];
    let own = own.into_iter().flat_map(|(toolset, tools)| tools.iter().map(move |tool| tool(toolset)));
    own.chain(compat::tools()).collect()
});

impl Toolset {
    fn is_extra(&self) -> bool {
        matches!(self, Self::Compat | Self::Roots)
    }
}

/// The default toolsets apply unless one of them is named.
pub fn enabled(toolsets: &[Toolset]) -> impl Iterator<Item = &'static Registration> {
    ALL.iter().filter(|entry| {
        toolsets.contains(&entry.toolset)
            || (entry.toolset != Toolset::Compat && toolsets.iter().all(Toolset::is_extra))
    })
}

pub fn find(name: &str, toolsets: &[Toolset]) -> Result<&'static Registration> {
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

//! Short forms of the commonest calls.

use std::process::ExitCode;

use serde_json::{Value, json};

use super::call::Flags;
use crate::tools::spelling::place;

#[derive(clap::Subcommand)]
pub enum Shortcut {
    /// List every use of a symbol
    #[command(after_help = "Examples:\n  glovebox refs Cart.add\n  glovebox refs src/cart.ts:10:3 --count")]
    Refs {
        #[command(flatten)]
        query: Query,
        /// Print only the counts
        #[arg(long)]
        count: bool,
    },
    /// Show where a symbol is defined
    #[command(
        after_help = "Examples:\n  glovebox def src/app.ts:12:8\n  glovebox def Store --kind implementation"
    )]
    Def {
        #[command(flatten)]
        query: Query,
        /// Find the symbol's type or its implementations instead
        #[arg(long, value_parser = ["definition", "type", "implementation"])]
        kind: Option<String>,
    },
    /// Show a symbol's type and documentation
    #[command(after_help = "Example:\n  glovebox hover src/cart.ts:total")]
    Hover(Query),
    /// List a file's declarations
    #[command(after_help = "Example:\n  glovebox outline src/cart.ts")]
    Outline {
        /// Absolute, or relative to the root
        file: String,
        #[command(flatten)]
        listing: Listing,
    },
    /// Find lines by text or by regular expression
    #[command(
        after_help = "Examples:\n  glovebox search TODO src\n  glovebox search --regex 'def test_.*' --glob '*.py'"
    )]
    Search(Search),
}

#[derive(clap::Args)]
pub struct Search {
    /// Literal text, unless --regex. One that spells an option goes after `--`
    #[arg(allow_hyphen_values = true)]
    pattern: String,
    /// A file or directory [default: every root]
    path: Option<String>,
    /// Read the pattern as a regular expression
    #[arg(long)]
    regex: bool,
    /// Match in any letter case
    #[arg(long)]
    ignore_case: bool,
    /// Match only whole words
    #[arg(long)]
    word: bool,
    /// Search only these files, or with a leading ! all but these (repeatable)
    #[arg(long)]
    glob: Vec<String>,
    /// Print this many lines around each match
    #[arg(long, value_name = "N")]
    context: Option<u32>,
    /// Search ignored files too
    #[arg(long)]
    include_ignored: bool,
    /// Print only the counts
    #[arg(long)]
    count: bool,
    #[command(flatten)]
    listing: Listing,
}

#[derive(clap::Args)]
pub struct Query {
    /// FILE:LINE[:COLUMN], FILE:NAME, or a name such as Cart.add
    target: String,
    #[command(flatten)]
    listing: Listing,
}

#[derive(clap::Args)]
pub struct Listing {
    /// Print at most this many items [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    /// Go on from an earlier page
    #[arg(long)]
    cursor: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

impl Shortcut {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Refs { query, count } => query.call("lsp_references", json!({"countOnly": count})).await,
            Self::Def { query, kind } => query.call("lsp_definition", json!({"kind": kind})).await,
            Self::Hover(query) => query.call("lsp_hover", json!({})).await,
            Self::Outline { file, listing } => {
                listing.call("lsp_document_symbols", &[json!({"file": file})]).await
            }
            Self::Search(search) => {
                let arguments = json!({
                    "pattern": search.pattern,
                    "path": search.path,
                    "regex": search.regex,
                    "ignoreCase": search.ignore_case,
                    "wholeWord": search.word,
                    "glob": search.glob,
                    "context": search.context,
                    "includeIgnored": search.include_ignored,
                    "countOnly": search.count,
                });
                search.listing.call("search_text", &[arguments]).await
            }
        }
    }
}

impl Query {
    async fn call(self, tool: &str, more: Value) -> anyhow::Result<ExitCode> {
        self.listing.call(tool, &[place(&self.target).into(), more]).await
    }
}

impl Listing {
    async fn call(self, tool: &str, parts: &[Value]) -> anyhow::Result<ExitCode> {
        let paging = json!({"limit": self.limit.unwrap_or(u32::MAX), "cursor": self.cursor});
        let arguments =
            parts.iter().chain([&paging]).filter_map(Value::as_object).flat_map(Clone::clone).collect();
        self.flags.call(tool, Ok(arguments)).await
    }
}

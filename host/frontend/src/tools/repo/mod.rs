//! Reading, searching and judging the repository as a whole.

mod analyze_impact;
mod find_dead_code;
pub mod hits;
mod impact_graph;
mod read_code;
mod search_syntax;
mod search_text;
mod structure;

use super::{Registration, Toolset, entry};

pub const TOOLS: &[fn(Toolset) -> Registration] = &[
    entry::<structure::RepoStructure>,
    entry::<read_code::ReadCode>,
    entry::<search_text::SearchText>,
    entry::<search_syntax::SearchSyntax>,
    entry::<analyze_impact::AnalyzeImpact>,
    entry::<find_dead_code::FindDeadCode>,
];

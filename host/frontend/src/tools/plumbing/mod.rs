//! What the toolsets share: checking arguments, running a tool, and paging and rendering its answer.

#[macro_use]
pub mod text;

pub mod answer;
pub mod arguments;
pub mod diff_text;
pub mod page;
pub mod part;
pub mod place;
pub mod run;
pub mod spelling;
pub mod symbol_rows;

//! What a skill or an instruction file has an agent do.

mod files;

pub use files::instructs_agent;

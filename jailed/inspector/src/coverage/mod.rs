//! What an answer would leave out: files that nothing reads, and files whose types nothing checks.

pub mod census;
pub mod syntax_errors;
pub mod unchecked;

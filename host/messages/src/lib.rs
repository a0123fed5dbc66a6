//! What the tools ask of the inspector, and what it answers. No crate that decides access depends on this one.

pub mod advice;
pub mod calls;
pub mod coverage;
pub mod edit;
pub mod find;
pub mod git;
pub mod impact;
pub mod inspect;
pub mod ledger;
mod methods;
pub mod names;
pub mod notebook;
pub mod refile;
pub mod reshape;
pub mod scan;
pub mod search;
pub mod usage;

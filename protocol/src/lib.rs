//! What glovebox's processes say to each other. This crate decides nothing.

pub mod calls;
pub mod config;
pub mod coverage;
pub mod drive_path;
pub mod edit;
mod error;
pub mod frame;
pub mod git;
pub mod ignored;
pub mod impact;
pub mod inspect;
pub mod ipc;
pub mod ledger;
pub mod names;
mod path;
pub mod position;
pub mod reshape;
pub mod scan;
pub mod search;
mod shown;
pub mod uri;
pub mod usage;

pub use error::{Code, Error, Result};
pub use path::{RealPath, all_slashed, as_program, slashed};
pub use position::Position;
pub use shown::Shown;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() }
}

//! What glovebox's processes say to each other, and which jail serves which request. It holds no tool's types.

pub mod config;
pub mod drive_path;
mod error;
pub mod frame;
pub mod ignored;
pub mod inspector;
pub mod ipc;
mod path;
pub mod position;
pub mod retry;
mod shown;
pub mod slice;
pub mod text;
pub mod uri;
pub mod write;

pub use error::{Code, Error, Result};
pub use path::{RealPath, all_slashed, as_program, is_notebook, is_within, slashed};
pub use position::Position;
pub use shown::Shown;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() }
}

//! The pure logic of the crates that decide access, through their public interface.

mod frames;
mod positions;
mod secrets;
mod shipped;
mod shown;
#[cfg(unix)]
mod uris;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

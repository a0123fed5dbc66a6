//! Installs providers, sets up hosts, finds toolchains and checks the machine. Nothing here sees a repository.

pub mod doctor;
mod download;
pub mod install;
mod programs;
pub mod setup;
mod toolchain;

pub use programs::Programs;
pub use toolchain::Finder;

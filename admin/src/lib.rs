//! Installs providers, finds toolchains and checks the machine. Nothing here sees a repository.

pub mod doctor;
mod download;
pub mod install;
mod programs;
mod toolchain;

pub use programs::Programs;
pub use toolchain::Finder;

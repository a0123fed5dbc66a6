//! Installs providers and checks the machine. Nothing here runs during analysis.

pub mod doctor;
mod download;
pub mod install;
pub mod probe;
mod programs;

pub use programs::Programs;

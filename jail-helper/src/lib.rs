//! Turns a plan into a confined process, and holds every call into the operating system that the
//! boundary rests on. It knows neither LSP nor MCP.
#![allow(unsafe_code)]

#[cfg(not(target_os = "linux"))]
compile_error!("glovebox has a jail only for Linux");

mod linux;
mod plan;

pub use linux::*;
pub use plan::*;

/// The first argument that makes this binary a jail-helper.
pub const ROLE: &str = "jail-helper";

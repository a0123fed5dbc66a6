//! Scans for threats in files and strings.

pub mod findings;
mod scan_file;
mod scan_repo;
pub mod validate_input;
mod validate_shell;

use super::{Registration, Toolset, entry};

pub const TOOLS: &[fn(Toolset) -> Registration] = &[
    entry::<scan_repo::ScanRepo>,
    entry::<scan_file::ScanFile>,
    entry::<validate_shell::ValidateShell>,
    entry::<validate_input::ValidateInput>,
];

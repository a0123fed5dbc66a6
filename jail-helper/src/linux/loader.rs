//! Finds the shared libraries of a program, so that the jail grants those and no others.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lddtree::DependencyAnalyzer;
use serde::{Deserialize, Serialize};

/// Tells the loader where libraries outside its default directories are.
const CACHE: &str = "/etc/ld.so.cache";

#[derive(Default, Serialize, Deserialize)]
pub struct Linkage {
    pub loaders: Vec<PathBuf>,
    pub libraries: Vec<PathBuf>,
}

impl Linkage {
    /// Reads the files' headers. Asking the loader, as `ldd` does, could run the program's code.
    pub fn add(&mut self, program: &Path) -> Result<()> {
        let tree = DependencyAnalyzer::default()
            .analyze(program)
            .context("it is not an executable; for a script, name its interpreter as the program")?;
        let Some(loader) = tree.interpreter else { return Ok(()) };
        // The loader may reach a library by the path as found or by its real one.
        let paths =
            tree.libraries.into_values().filter_map(|library| Some([library.realpath?, library.path]));
        self.libraries.extend(
            paths.flatten().chain([CACHE.into()]).filter(|path| path.is_absolute() && path.is_file()),
        );
        self.loaders.push(loader.into());
        Ok(())
    }
}

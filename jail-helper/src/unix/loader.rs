//! Finds the shared libraries of a program, so that the jail grants those and no others.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lddtree::DependencyAnalyzer;
use protocol::{Code, RealPath};

use crate::{Plan, Run};

/// These tell glibc's loader and musl's where libraries outside the default directories are.
const LISTS: [&str; 3] = ["/etc/ld.so.cache", "/etc/ld-musl-x86_64.path", "/etc/ld-musl-aarch64.path"];

#[derive(Default)]
pub struct Linkage {
    pub loaders: Vec<PathBuf>,
    pub libraries: Vec<PathBuf>,
}

impl Linkage {
    /// The search heeds `LD_LIBRARY_PATH` and its like, which a provider does not get. So only the helper
    /// calls this: it has no variable of the caller's either.
    pub fn of(plan: &Plan) -> protocol::Result<Self> {
        let mut linkage = Self::default();
        if let Run::Program { path, .. } = &plan.run {
            let trusted = plan.extras.program_root.is_none().then_some(path);
            for program in trusted.into_iter().chain(&plan.extras.programs) {
                linkage.add(program).map_err(|error| {
                    Code::ProviderFailed.because(format!("cannot run {}: {error:#}", program.display()))
                })?;
            }
            // A library that the program loads by name needs others in turn. A file that is none needs none.
            for library in plan.extras.code.iter().filter(|path| path.is_file()) {
                let _ = linkage.add(library);
            }
        }
        Ok(linkage)
    }

    /// Reads the files' headers. Asking the loader, as `ldd` does, could run the program's code.
    fn add(&mut self, program: &Path) -> Result<()> {
        // The analyzer does not follow every form of `@rpath`, which nearly always leads to one of these.
        let near = program
            .parent()
            .filter(|_| cfg!(target_os = "macos"))
            .map(|dir| vec![dir.into(), dir.join("../lib")]);
        let tree = DependencyAnalyzer::default()
            .library_paths(near.unwrap_or_default())
            .analyze(program)
            .context("it is not an executable; for a Node or Python script, set `runtime` under [program], and for another, name its interpreter as the program")?;
        // On macOS every program has the system's loader, and none is named here.
        if tree.interpreter.is_none() && tree.libraries.is_empty() && cfg!(target_os = "linux") {
            return Ok(());
        }
        // The loader may reach a library by the path as found, by its real one, or by its name in the real
        // directory, where `/lib` is a link.
        let paths = tree.libraries.into_values().filter_map(|library| {
            let named = library.path.parent()?.real_path().ok()?.join(library.path.file_name()?);
            Some([library.realpath?, library.path, named])
        });
        self.libraries.extend(
            paths
                .flatten()
                .chain(LISTS.map(PathBuf::from))
                .filter(|path| path.is_absolute() && path.is_file()),
        );
        self.loaders.extend(tree.interpreter.map(PathBuf::from));
        Ok(())
    }
}

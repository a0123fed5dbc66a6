//! Why a server may not know an imported module: its package is not installed, or has no types.

use std::path::{Path, PathBuf};

use languages::source::Source;
use languages::typescript_project::{Need, Resolver};
use messages::inspect::Lack;

use super::python;

pub struct Lacks<'a> {
    reads: &'a [PathBuf],
    resolver: Resolver,
    environments: python::Environments,
}

impl<'a> Lacks<'a> {
    pub fn new(reads: &'a [PathBuf]) -> Self {
        Self { reads, resolver: Resolver::default(), environments: python::Environments::default() }
    }

    pub fn of(&self, source: &Source, module: &str) -> Option<Lack> {
        let dir = source.path.parent().unwrap_or(Path::new("/"));
        let package = (source.language.package)(dir, module)?;
        match source.language.name {
            "typescript" => Some(match self.resolver.need(dir, module)? {
                Need::Package(package) => Lack::Package(package),
                Need::Types(module) => Lack::Types { module, stubs: None },
            }),
            "python" => self.environments.lack(dir, self.reads, package, module),
            _ => Some(Lack::Package(package.into())),
        }
    }
}

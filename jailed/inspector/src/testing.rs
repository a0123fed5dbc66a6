//! What the tests share.

use languages::testing::TempProject;
use messages::inspect::{Project, Scope};
use protocol::inspector::Options;

use crate::workspace::Workspace;

/// A project, and what the inspector remembers of it.
pub struct Fixture {
    project: TempProject,
    pub workspace: Workspace,
}

impl std::ops::Deref for Fixture {
    type Target = TempProject;

    fn deref(&self) -> &TempProject {
        &self.project
    }
}

impl Fixture {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let workspace = Workspace::new(Options { max_file_bytes: 2 << 20, ..Default::default() });
        Self { project: TempProject::new(files), workspace }
    }

    pub fn scope(&self, language: &str) -> Scope {
        Scope {
            language: language.into(),
            projects: vec![Project { dir: self.dir.clone(), ..Project::default() }],
        }
    }
}

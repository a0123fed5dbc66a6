//! Names the packages whose absence keeps a server from resolving something.

use std::collections::BTreeMap;
use std::path::PathBuf;

use messages::inspect::{Import, ListImports};
use protocol::Result;

use crate::server::Server;
use crate::{Context, Spot};

impl Context {
    pub(crate) async fn imports_in(&self, files: Vec<PathBuf>) -> Result<Vec<Import>> {
        self.inspect(&ListImports { files, reads: self.layout.reads.iter().cloned().collect() }).await
    }
}

impl Server<'_> {
    /// Asks where each module that these files import is, and notes those that are nowhere.
    pub async fn note_missing_imports(&self, files: Vec<PathBuf>) -> Result<()> {
        let mut modules = BTreeMap::new();
        for import in self.cx.imports_in(files).await? {
            if let Some(lack) = import.lack {
                // One step in is inside the quotes, or still on the first name.
                let mut position = import.position;
                position.character += 1;
                let dir = import.file.parent().map(PathBuf::from);
                modules.entry((lack, dir)).or_insert(Spot::new(import.file, position));
            }
        }
        let spots: Vec<_> = modules.values().cloned().collect();
        let definitions = match self.definitions(&spots).await {
            Err(_) if self.cx.is_late() => {
                self.cx.add_gap("Time ran out before missing dependencies were looked for.".into());
                return Ok(());
            }
            other => other?,
        };
        for ((lack, _), definition) in modules.into_keys().zip(definitions) {
            if definition.is_empty() {
                self.cx.note().miss(&self.language, lack);
            }
        }
        Ok(())
    }
}

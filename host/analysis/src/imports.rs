//! Names the packages whose absence keeps a server from resolving something.

use std::collections::BTreeMap;
use std::path::PathBuf;

use messages::inspect::ListImports;
use protocol::Result;

use crate::Spot;
use crate::server::Server;

impl Server<'_> {
    /// Asks where each module that these files import is, and notes those that are nowhere.
    pub async fn note_missing_imports(&self, files: Vec<PathBuf>) -> Result<()> {
        let mut modules = BTreeMap::new();
        for import in self.cx.inspect(&ListImports { files }).await? {
            if let Some(package) = import.package {
                // One step in is inside the quotes, or still on the first name.
                let mut position = import.position;
                position.character += 1;
                let dir = import.file.parent().map(PathBuf::from);
                modules.entry((package, dir)).or_insert(Spot::new(import.file, position));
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
        for ((package, _), definition) in modules.into_keys().zip(definitions) {
            if definition.is_empty() {
                self.cx.note().miss(&self.language, package);
            }
        }
        Ok(())
    }
}

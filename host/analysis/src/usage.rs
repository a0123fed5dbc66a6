//! Facts about files that several answers share.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use messages::usage::{DescribeFiles, Purpose};
use protocol::{Code, Result};

use crate::Context;

impl Context {
    pub(crate) async fn purposes(
        &self,
        files: impl Iterator<Item = &Path>,
    ) -> Result<BTreeMap<PathBuf, Purpose>> {
        let files: Vec<_> = files.map(Path::to_path_buf).collect::<BTreeSet<_>>().into_iter().collect();
        let purposes = self
            .inspect(&DescribeFiles { roots: self.roots().iter().cloned().collect(), files: files.clone() })
            .await?;
        if purposes.len() != files.len() {
            return Err(Code::ProviderFailed
                .because("the inspector left files out of its answer. Run `glovebox doctor`"));
        }
        Ok(files.into_iter().zip(purposes).collect())
    }

    /// The file or directory asked about, or else the whole workspace.
    pub(crate) async fn places_under(&self, path: Option<&Path>) -> Result<BTreeSet<PathBuf>> {
        Ok(match (path, &self.focus) {
            (Some(path), _) => [self.locate(path).await?.path].into(),
            (None, Some(focus)) => [focus.clone()].into(),
            (None, None) => self.roots().clone(),
        })
    }
}

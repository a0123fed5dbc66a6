//! Facts about files and names that impact and dead code share.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use protocol::search::{Pattern, Slice};
use protocol::usage::{DescribeFiles, Purpose};
use protocol::{Code, Result};

use crate::{Context, Files, Wanted};

const NAMES_PER_SEARCH: usize = 100;
const MAX_MENTIONS: usize = 2000;
/// A name in these is a use that the audit judges, or no use at all.
const CODE_AND_PROSE: [&str; 4] =
    ["*.{ts,tsx,mts,cts,js,jsx,mjs,cjs,py,pyi}", "*.{md,rst,txt}", "*.{map,po,snap,lock}", "CHANGELOG*"];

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

    /// The names that end a string in code, or that stand in a template, manifest or other data file.
    pub(crate) async fn mentioned_as_data(
        &self,
        names: impl Iterator<Item = &str>,
    ) -> Result<BTreeSet<String>> {
        let names: Vec<_> = names.collect::<BTreeSet<_>>().into_iter().collect();
        let mut mentioned = BTreeSet::new();
        let outside_code: Vec<_> = CODE_AND_PROSE.iter().map(|glob| format!("!{glob}")).collect();
        for (before, after, globs) in
            [(r#"["'.:]"#, r#"["']"#, Vec::new()), (r"(^|\W)", r"(\W|$)", outside_code)]
        {
            let files = Files { globs, ..Files::default() };
            for chunk in names.chunks(NAMES_PER_SEARCH) {
                let mut unseen = chunk.to_vec();
                // A page shows only some mentions, so the search is repeated without those.
                while !unseen.is_empty() {
                    let text = format!("{before}({}){after}", unseen.join("|").replace('$', "\\$"));
                    let pattern = Pattern { text, is_regex: true, ..Pattern::default() };
                    let wanted = Wanted { slice: Slice { skip: 0, take: MAX_MENTIONS }, context: 0 };
                    let hits = crate::search_text(self, &files, pattern, true, wanted).await?.found.hits;
                    if hits.total == 0 {
                        break;
                    }
                    let is_shown = |name: &str| hits.items.iter().any(|hit| hit.text.contains(name));
                    let shows_none = !unseen.iter().any(|name| is_shown(name));
                    mentioned
                        .extend(unseen.extract_if(.., |name| shows_none || is_shown(name)).map(String::from));
                }
            }
        }
        Ok(mentioned)
    }

    /// The file or directory asked about, or else the whole workspace.
    pub(crate) async fn places_under(&self, path: Option<&Path>) -> Result<BTreeSet<PathBuf>> {
        Ok(match (path, &self.focus) {
            (Some(path), _) => [self.locate(path).await?.path].into(),
            (None, Some(focus)) => [focus.clone()].into(),
            (None, None) => {
                self.roots().iter().filter_map(|root| self.root_of(root)).map(Path::to_path_buf).collect()
            }
        })
    }
}

//! The files that import a module, directly or through barrels that pass it on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use messages::impact::{FindBarrels, FindImportsOf};
use messages::inspect::{ListFiles, Scope};
use protocol::Result;

use super::files_of;
use crate::spot::by_file;
use crate::{Context, Spot};

/// Each costs a pass over the imports of every file.
const MAX_MODULES: usize = 500;

#[derive(Default)]
pub struct Importers(BTreeMap<PathBuf, Direct>);

struct Direct {
    importers: BTreeSet<PathBuf>,
    barrels: Vec<PathBuf>,
}

impl Importers {
    pub async fn of(&mut self, cx: &Context, language: &str, module: &Path) -> Result<BTreeSet<PathBuf>> {
        let (mut found, mut seen) = (BTreeSet::new(), BTreeSet::from([module.to_path_buf()]));
        let mut pending = vec![module.to_path_buf()];
        while let Some(next) = pending.pop() {
            if !self.0.contains_key(&next) {
                if self.0.len() == MAX_MODULES {
                    cx.add_gap(format!(
                        "The importers of only {MAX_MODULES} files were sought. Ask about fewer."
                    ));
                    continue;
                }
                match direct(cx, language, &next).await {
                    Err(error) if cx.is_late() => {
                        cx.add_gap(format!("Not every importer was sought: {}.", error.message));
                        break;
                    }
                    direct => self.0.insert(next.clone(), direct?),
                };
            }
            let Direct { importers, barrels } = &self.0[&next];
            found.extend(importers.iter().filter(|file| *file != module).cloned());
            pending.extend(barrels.iter().filter(|&barrel| seen.insert(barrel.clone())).cloned());
        }
        Ok(found)
    }
}

async fn direct(cx: &Context, language: &str, module: &Path) -> Result<Direct> {
    let scope = cx.scope_around(language, module).await?;
    let imports = cx.search(&scope, FindImportsOf { scope: scope.clone(), module: module.into() }).await?;
    let spots =
        Vec::from_iter(imports.iter().map(|import| Spot::new(import.file.as_path(), import.position)));
    let definitions = cx.server(language, module).definitions(&spots).await?;
    let (mut confirmed, mut sources) = (Vec::new(), BTreeMap::<_, bool>::new());
    for ((spot, import), spans) in spots.into_iter().zip(imports).zip(definitions) {
        let landing = spans.first().map(|span| span.start.file.clone());
        let is_importer = match landing {
            _ if spans.iter().any(|span| *span.start.file == *module) => true,
            _ if !import.may_mean_build => false,
            // The package is not built, so nothing tells which of its files the import leads to.
            None => true,
            Some(file) => match sources.get(&file) {
                Some(&is_source) => !is_source,
                None => !*sources.entry(file.clone()).or_insert(is_source(cx, &scope, &file).await?),
            },
        };
        confirmed.extend(is_importer.then_some(spot));
    }
    let barrels = cx.inspect(&FindBarrels { files: by_file(&confirmed) }).await?;
    Ok(Direct { importers: files_of(confirmed.iter()).collect(), barrels })
}

/// Build output is ignored, and so is not among a scope's files.
async fn is_source(cx: &Context, scope: &Scope, file: &Path) -> Result<bool> {
    Ok(!cx.search(scope, ListFiles { scope: scope.clone(), under: file.into() }).await?.is_empty())
}

//! Turns what a caller asks about into the symbols and files that change.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use protocol::inspect::{
    Declaration, FindDeclarationAt, ListDeclarations, ListFiles, ListImports, Role, Scope, Skipped,
};
use protocol::{Code, Position, Result};

use super::Named;
use crate::scope::spots_of;
use crate::{Context, Spot, Symbol, Target};

pub enum Subject {
    Symbol(Target),
    File(PathBuf),
    /// From the merge base to `head`, or to the working tree.
    Range {
        base: String,
        head: Option<String>,
    },
}

#[derive(Default)]
pub struct Change {
    pub symbols: Vec<Named>,
    pub files: BTreeSet<PathBuf>,
    pub importers: BTreeSet<PathBuf>,
}

impl Subject {
    pub(super) async fn resolve(self, cx: &Context) -> Result<Change> {
        let mut change = Change::default();
        match self {
            Self::Symbol(target) => change.add_symbol(cx, target).await?,
            Self::File(file) => {
                let (file, language) = cx.locate_source(&file).await?;
                change.add_file(cx, &language, file, None).await?;
            }
            Self::Range { base, head } => {
                for changed in crate::git::changed_lines(cx, &base, head.as_deref()).await? {
                    let skip = |reason: &str| {
                        cx.note().skip([Skipped { file: changed.file.clone(), reason: reason.into() }])
                    };
                    match cx.locate_source(&changed.file).await {
                        Ok((file, language)) if cx.languages().any(|served| served == language) => {
                            change
                                .add_file(cx, &language, file, changed.is_current.then_some(&changed.lines))
                                .await?;
                        }
                        Err(error) if error.code == Code::FileNotFound => {
                            skip("it is gone; lsp_diagnostics finds what still imports it")
                        }
                        _ => skip("no language server reads it"),
                    }
                }
            }
        }
        Ok(change)
    }
}

impl Change {
    async fn add_symbol(&mut self, cx: &Context, target: Target) -> Result<()> {
        let name = target.name.ok_or_else(|| {
            Code::SymbolNotFound
                .because(format!("there is no name at {}. Give `symbol`", cx.describe(&target.spot)))
        })?;
        let definition = cx.server(&target.language, &target.spot.file).definition(&target.spot).await?;
        let mut known = None;
        for span in &definition {
            let request =
                FindDeclarationAt { file: span.start.file.to_path_buf(), position: span.start.position };
            known = known.or(cx.inspect(&request).await.unwrap_or_default());
        }
        let at = target.spot.position;
        let local = Symbol {
            name,
            kind: "variable".into(),
            containers: Vec::new(),
            spot: target.spot,
            extent: at..at,
        };
        let symbol = known.map_or(local, Symbol::from);
        self.files.insert(symbol.spot.file.to_path_buf());
        self.symbols.push((target.language, symbol));
        Ok(())
    }

    /// `lines` start at 1. Without them, the whole file changes.
    async fn add_file(
        &mut self,
        cx: &Context,
        language: &str,
        file: PathBuf,
        lines: Option<&Vec<Range<u32>>>,
    ) -> Result<()> {
        let declared = declarations(cx, &file).await?;
        let mut changed: Vec<&Declaration> = Vec::new();
        let mut is_whole = lines.is_none();
        for line in lines.into_iter().flatten().flat_map(|lines| lines.start..lines.end.max(lines.start + 1))
        {
            let spans = |declaration: &&Declaration| {
                (declaration.extent.start.line..=declaration.extent.end.line)
                    .contains(&line.saturating_sub(1))
            };
            let innermost = declared.iter().rfind(spans);
            is_whole |= innermost.is_none();
            changed.extend(innermost);
        }
        if lines.is_none() {
            changed.extend(declared.iter().filter(|declaration| declaration.containers.is_empty()));
        }
        let mut names = BTreeSet::new();
        changed.retain(|declaration| names.insert((&declaration.containers, &declaration.name)));
        self.symbols
            .extend(changed.into_iter().map(|declaration| (language.into(), declaration.clone().into())));
        // Code outside any declaration runs for whoever imports the file.
        if is_whole {
            self.importers.extend(importers(cx, language, &file).await?);
        }
        self.files.insert(file);
        Ok(())
    }
}

async fn declarations(cx: &Context, file: &Path) -> Result<Vec<Declaration>> {
    cx.inspect(&ListDeclarations { file: file.into() }).await
}

/// The files with an import that the server resolves to this one.
pub(crate) async fn importers(cx: &Context, language: &str, file: &Path) -> Result<BTreeSet<PathBuf>> {
    let scope = Scope { language: language.into(), projects: cx.projects_around(file).await? };
    let dir = file.parent().unwrap_or(file);
    let is_index = cx.purposes([file].into_iter()).await?[file].entry;
    let name =
        if is_index { dir.file_name() } else { file.file_prefix() }.unwrap_or_default().to_string_lossy();
    let mut spots: Vec<_> = cx.find_word(&scope, &name).await?.iter().flat_map(spots_of).collect();
    let mut syntax = cx.classify(&spots).await?.into_iter();
    spots.retain(|_| {
        syntax.next().is_some_and(|syntax| matches!(syntax.role, Role::NotASymbol | Role::Import))
    });
    if is_index {
        // Its neighbours import it as `.` or `..`.
        let files = cx.search(&scope, ListFiles { scope: scope.clone(), under: dir.into() }).await?;
        let imports = cx.inspect(&ListImports { files }).await?.into_iter();
        let unnamed = imports.filter(|import| {
            import
                .module
                .trim_start_matches(['.', '/'])
                .split('.')
                .next()
                .is_some_and(|rest| ["", "index"].contains(&rest))
        });
        spots.extend(unnamed.map(|import| {
            Spot::new(import.file, Position { character: import.position.character + 1, ..import.position })
        }));
    }
    let definitions = cx.server(language, file).definitions(&spots).await?;
    let importing = spots
        .iter()
        .zip(definitions)
        .filter(|(spot, to)| *spot.file != *file && to.iter().any(|span| *span.start.file == *file));
    Ok(importing.map(|(spot, _)| spot.file.to_path_buf()).collect())
}

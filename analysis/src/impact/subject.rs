//! Turns what a caller asks about into the symbols and files that change.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use protocol::inspect::{
    Declaration, FindDeclarationAt, ListDeclarations, ListFiles, ListImports, Role, Skipped,
};
use protocol::{Code, Position, Result};

use super::Named;
use super::removed::Undeclared;
use crate::git::ChangedLines;
use crate::{Context, Spot, Symbol, Target};

/// No code depends on these.
const PROSE: [&str; 3] = ["md", "rst", "adoc"];

pub enum Subject {
    Symbol(Target),
    File(PathBuf),
    /// From the merge base to `head`, or to the working tree. `base` may name both, as `a..b`.
    Range {
        base: String,
        head: Option<String>,
    },
}

#[derive(Default)]
pub(super) struct Change {
    pub symbols: Vec<Named>,
    pub undeclared: BTreeSet<Undeclared>,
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
                    change.add_lines(cx, changed).await?;
                }
            }
        }
        Ok(change)
    }
}

impl Change {
    async fn add_lines(&mut self, cx: &Context, changed: ChangedLines) -> Result<()> {
        let ChangedLines { file, lines, undeclared, is_current } = changed;
        if file.extension().is_some_and(|own| PROSE.iter().any(|prose| own.eq_ignore_ascii_case(prose))) {
            return Ok(());
        }
        let skip = |reason: &str| cx.note().skip([Skipped { file: file.clone(), reason: reason.into() }]);
        let (language, found) = match cx.locate(&file).await {
            Ok(located) => (located.language, Some(located.path)),
            Err(error) if error.code == Code::FileNotFound => {
                skip("it is gone; lsp_diagnostics finds what still imports it");
                (cx.locate_planned(&file).await.ok().and_then(|located| located.language), None)
            }
            Err(_) => (None, Some(file.clone())),
        };
        let Some(language) = language.filter(|own| cx.languages().any(|served| served == own)) else {
            if found.is_some() {
                skip("no language server reads it");
            }
            return Ok(());
        };
        if !is_current && !undeclared.is_empty() {
            skip("it loses names at `head`; check that out to find their uses");
        }
        let lost = |name| Undeclared { language: language.clone(), name, file: file.clone() };
        self.undeclared.extend(undeclared.into_iter().map(lost));
        match found {
            Some(file) => self.add_file(cx, &language, file, is_current.then_some(&lines)).await,
            None => Ok(()),
        }
    }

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
        self.symbols.push(Named::new(&target.language, symbol));
        Ok(())
    }

    /// `lines` start at 1. Without them, the whole file changes.
    async fn add_file(
        &mut self,
        cx: &Context,
        language: &str,
        file: PathBuf,
        lines: Option<&[Range<u32>]>,
    ) -> Result<()> {
        let declared = cx.inspect(&ListDeclarations { file: file.clone() }).await?;
        let mut changed: Vec<&Declaration> = Vec::new();
        let mut is_whole = lines.is_none();
        for line in lines.into_iter().flatten().flat_map(|lines| lines.start..lines.end.max(lines.start + 1))
        {
            let spans = |declaration: &&Declaration| {
                (declaration.extent.start.line..=declaration.extent.end.line)
                    .contains(&line.saturating_sub(1))
            };
            let depth = declared.iter().rfind(spans).map(|innermost| innermost.containers.len());
            is_whole |= depth.is_none();
            // A method's line may declare a field too.
            changed
                .extend(declared.iter().filter(spans).filter(|found| Some(found.containers.len()) >= depth));
        }
        if lines.is_none() {
            changed.extend(declared.iter().filter(|declaration| declaration.containers.is_empty()));
        }
        let mut names = BTreeSet::new();
        changed.retain(|declaration| names.insert((&declaration.containers, &declaration.name)));
        self.symbols
            .extend(changed.into_iter().map(|declaration| Named::declared(language, declaration.clone())));
        // Code outside any declaration runs for whoever imports the file.
        if is_whole {
            self.importers.extend(importers(cx, language, &file).await?);
        }
        self.files.insert(file);
        Ok(())
    }
}

/// The files with an import that the server resolves to this one.
async fn importers(cx: &Context, language: &str, file: &Path) -> Result<BTreeSet<PathBuf>> {
    let scope = cx.scope_around(language, file).await?;
    let dir = file.parent().unwrap_or(file);
    let is_index = cx.purposes([file].into_iter()).await?[file].entry;
    let name =
        if is_index { dir.file_name() } else { file.file_prefix() }.unwrap_or_default().to_string_lossy();
    let mut spots =
        cx.find_in_role(&scope, &name, |role| matches!(role, Role::NotASymbol | Role::Import)).await?;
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

//! Hands files to the planners of `reshape`, and turns their texts into plans.

use std::path::{Path, PathBuf};

use protocol::edit::{Edit, FileEdits, Plan};
use protocol::reshape::{Extraction, Inlining, Moving, PlanExtraction, PlanInlining, PlanMove, Statements};
use protocol::{Code, Error, Position, Result};
use reshape::{Dialect, Files, Refusal};

use super::changed;
use crate::languages::{self, grammar_for};
use crate::positions::Checkpoints;
use crate::source::Source;
use crate::workspace::Workspace;
use crate::{disk, syntax};

pub fn questions(workspace: &Workspace, statements: &Statements) -> Result<Vec<Position>> {
    let file = Disk::of(workspace).open(&statements.file)?;
    let offsets = extraction(&file, statements)?.questions().map_err(refused)?;
    Ok(offsets.into_iter().map(|offset| file.checkpoints.position(file.source.text(), offset)).collect())
}

pub fn extract(workspace: &Workspace, request: PlanExtraction) -> Result<Vec<Extraction>> {
    let file = Disk::of(workspace).open(&request.statements.file)?;
    let hovers =
        request.hovers.into_iter().filter_map(|(at, text)| Some((file.offset(at).ok()?, text))).collect();
    let plans = extraction(&file, &request.statements)?.plans(&hovers).map_err(refused)?;
    let planned = |plan: reshape::Extracted| Extraction {
        plan: file.becomes(plan.text),
        form: plan.form.into(),
        is_method: plan.is_method,
    };
    Ok(plans.into_iter().map(planned).collect())
}

fn extraction<'a>(file: &'a File, statements: &'a Statements) -> Result<reshape::Extraction<'a>> {
    let [first, last] = statements.lines.map(|line| line as usize);
    reshape::Extraction::new(&file.source, first..=last, &statements.name).map_err(refused)
}

pub fn inline(workspace: &Workspace, request: &PlanInlining) -> Result<Inlining> {
    let file = Disk::of(workspace).open(&request.file)?;
    let inlined = reshape::inline(&file.source, file.offset(request.position)?).map_err(refused)?;
    Ok(Inlining {
        plan: file.becomes(inlined.text),
        reads: inlined.reads,
        is_top_level: inlined.is_top_level,
    })
}

pub fn relocate(workspace: &mut Workspace, request: PlanMove) -> anyhow::Result<Option<Result<Moving>>> {
    let disk = Disk::of(workspace);
    let Some(files) = workspace.files(&request.scope)? else { return Ok(None) };
    let stem = request.from.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let names_module = |source: &&Source| source.text().is_ok_and(|text| text.contains(&stem));
    let bystanders =
        files.sources.into_iter().filter(names_module).map(|source| source.path.clone()).collect();
    Ok(Some(disk.relocate(request, bystanders)))
}

fn refused(Refusal(reason): Refusal) -> Error {
    Code::RefactoringRefused.because(reason)
}

struct File {
    path: PathBuf,
    source: reshape::Source,
    checkpoints: Checkpoints,
}

impl File {
    fn offset(&self, position: Position) -> Result<usize> {
        self.checkpoints.offset(self.source.text(), position).ok_or_else(|| changed(&self.path))
    }

    fn becomes(&self, text: String) -> Plan {
        Plan { files: vec![rewrite(self.path.clone(), Some(self.source.text().into()), text)] }
    }
}

fn rewrite(file: PathBuf, base: Option<String>, text: String) -> FileEdits {
    let range = 0..base.as_ref().map_or(0, String::len);
    FileEdits { file, base, edits: vec![Edit { range, text }] }
}

struct Disk {
    max_file_bytes: u64,
}

impl Disk {
    fn of(workspace: &Workspace) -> Self {
        Self { max_file_bytes: workspace.max_file_bytes() }
    }

    fn text(&self, path: &Path) -> reshape::Result<String> {
        let language = languages::serving(path).ok_or_else(|| unsupported(path))?;
        let source = Source::new(path.into(), language, self.max_file_bytes);
        source
            .text()
            .map(str::to_owned)
            .map_err(|skipped| Refusal(format!("{} cannot be read: {}", path.display(), skipped.reason)))
    }

    fn open(&self, path: &Path) -> Result<File> {
        dialect(path).map_err(|Refusal(reason)| Code::UnsupportedLanguage.because(reason))?;
        let source = self.read(path).map_err(refused)?;
        Ok(File { path: path.into(), checkpoints: Checkpoints::new(source.text()), source })
    }

    fn relocate(&self, request: PlanMove, bystanders: Vec<PathBuf>) -> Result<Moving> {
        let offset = self.open(&request.from)?.offset(request.position)?;
        let mut references = Vec::new();
        for (path, positions) in request.references {
            let text = self.text(&path).map_err(refused)?;
            let checkpoints = Checkpoints::new(&text);
            let offsets =
                positions.into_iter().map(|at| checkpoints.offset(&text, at).ok_or_else(|| changed(&path)));
            references.push((path.clone(), offsets.collect::<Result<_>>()?));
        }
        let (from, to, is_complete) = (request.from, request.to, request.is_complete);
        let moved =
            reshape::relocate(&reshape::Move { from, offset, to, references, is_complete, bystanders }, self)
                .map_err(refused)?;
        let files =
            moved.files.into_iter().map(|change| rewrite(change.path, change.before, change.after)).collect();
        Ok(Moving { plan: Plan { files }, still_exported: moved.still_exported })
    }
}

impl Files for Disk {
    fn exists(&self, path: &Path) -> bool {
        disk::exists(path)
    }

    fn read(&self, path: &Path) -> reshape::Result<reshape::Source> {
        self.parse(path, self.text(path)?)
    }

    fn parse(&self, path: &Path, text: String) -> reshape::Result<reshape::Source> {
        let dialect = dialect(path)?;
        let tree = match dialect {
            Dialect::TypeScript => languages::parse_typescript(path, &text),
            _ => grammar_for(path)
                .and_then(|grammar| syntax::parse(&(grammar.language)(), text.clone().into())),
        };
        let tree = tree.ok_or_else(|| Refusal(format!("{} took too long to parse", path.display())))?;
        reshape::Source::new(text, &tree, dialect)
    }
}

fn dialect(path: &Path) -> reshape::Result<Dialect> {
    match grammar_for(path).map(|grammar| grammar.names[0]) {
        Some("typescript" | "tsx") => Ok(Dialect::TypeScript),
        Some("javascript") => Ok(Dialect::JavaScript),
        Some("python") => Ok(Dialect::Python),
        _ => Err(unsupported(path)),
    }
}

fn unsupported(path: &Path) -> Refusal {
    Refusal(format!(
        "this refactoring knows TypeScript, JavaScript and Python, and {} is none of them",
        path.display()
    ))
}

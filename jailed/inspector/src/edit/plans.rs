//! Hands files to the planners of `reshape`, and turns their texts into plans.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use languages::grammar_for;
use languages::positions::Checkpoints;
use languages::source::Source;
use languages::typescript_project::{Resolved, Resolver};
use languages::{disk, syntax};
use messages::edit::{Edit, FileEdits, Plan};
use messages::inspect::Scope;
use messages::reshape::{
    Deleting, Evidence, Extraction, Inlining, ListManagers, Moving, PlanDeletion, PlanExtraction,
    PlanInlining, PlanMove, PruneImports, Statements, Suspect, Suspects,
};
use protocol::{Code, Error, Position, Result};
use reshape::{Dialect, Files, Finding, Findings, Hiding, Refusal, Weighed};

use super::changed;
use crate::workspace::Workspace;

const MAX_QUOTED_CHARACTERS: usize = 40;

pub fn managers(workspace: &Workspace, request: &ListManagers) -> Result<Suspects> {
    let file = Disk::of(workspace).open(&request.file)?;
    Ok(file.describe(&reshape::managers_around(&file.source, span(request.lines)).map_err(refused)?))
}

pub fn questions(workspace: &Workspace, statements: &Statements) -> Result<Vec<Position>> {
    let (file, offsets) = extracting(workspace, statements, |range| range.questions())?;
    Ok(offsets.plan.into_iter().map(|offset| file.position(offset)).collect())
}

pub fn extract(workspace: &Workspace, request: PlanExtraction) -> Result<Vec<Extraction>> {
    let file = Disk::of(workspace).open(&request.statements.file)?;
    let hovers =
        request.hovers.into_iter().filter_map(|(at, text)| Some((file.offset(at).ok()?, text))).collect();
    let (file, weighed) = extracting(workspace, &request.statements, |range| range.plans(&hovers))?;
    let doubts = file.describe(&weighed.doubts).all;
    let planned = |plan: reshape::Extracted| Extraction {
        plan: file.becomes(plan.text),
        form: plan.form.into(),
        is_method: plan.is_method,
        doubts: doubts.clone(),
    };
    Ok(weighed.plan.into_iter().map(planned).collect())
}

fn extracting<T>(
    workspace: &Workspace,
    statements: &Statements,
    work: impl Fn(reshape::Extraction) -> reshape::Result<T>,
) -> Result<(File, Weighed<T>)> {
    let (disk, lines) = (Disk::of(workspace), span(statements.lines));
    let mut file = disk.open(&statements.file)?;
    let findings = disk.judge(&file, &statements.evidence);
    let managers = reshape::managers_around(&file.source, lines.clone()).map_err(refused)?;
    let plan =
        |source: &reshape::Source| work(reshape::Extraction::new(source, lines.clone(), &statements.name)?);
    let weighed = reshape::weigh(&mut file.source, managers, &findings, plan).map_err(refused)?;
    Ok((file, weighed))
}

fn span([first, last]: [u32; 2]) -> RangeInclusive<usize> {
    first as usize..=last as usize
}

pub fn inline(workspace: &Workspace, request: &PlanInlining) -> Result<Inlining> {
    let disk = Disk::of(workspace);
    let mut file = disk.open(&request.file)?;
    let (offset, findings) = (file.offset(request.position)?, disk.judge(&file, &request.evidence));
    let Weighed { plan, doubts } = reshape::inline(&mut file.source, offset, &findings).map_err(refused)?;
    Ok(Inlining {
        doubts: file.describe(&doubts),
        plan: file.becomes(plan.text),
        reads: plan.reads,
        is_top_level: plan.is_top_level,
    })
}

pub fn relocate(workspace: &mut Workspace, request: PlanMove) -> anyhow::Result<Option<Result<Moving>>> {
    let disk = Disk {
        resolver: Resolver::with_planned([request.to.clone()].into(), [].into()),
        ..Disk::of(workspace)
    };
    let bystanders = naming(workspace, &request.scope, &request.from)?;
    Ok(bystanders.map(|bystanders| disk.relocate(request, bystanders)))
}

pub fn delete(workspace: &mut Workspace, request: PlanDeletion) -> anyhow::Result<Option<Result<Deleting>>> {
    let declaring = request.declarations.first().map(|(file, _)| file.clone()).unwrap_or_default();
    let (disk, bystanders) = (Disk::of(workspace), naming(workspace, &request.scope, &declaring)?);
    Ok(bystanders.map(|bystanders| {
        disk.open(&declaring)?;
        let declarations = disk.offsets(request.declarations)?.into_iter().collect();
        let references = disk.offsets(request.references)?.into_iter().collect();
        disk.deleting(reshape::delete(&reshape::Deletion { declarations, references, bystanders }, &disk))
    }))
}

pub fn prune_imports(
    workspace: &mut Workspace,
    PruneImports { scope, file }: &PruneImports,
) -> anyhow::Result<Option<Result<Deleting>>> {
    let (disk, bystanders) = (Disk::of(workspace), naming(workspace, scope, file)?);
    Ok(bystanders.map(|bystanders| disk.deleting(reshape::prune_imports(file, &bystanders, &disk))))
}

/// The sources that spell a module's name.
fn naming(workspace: &mut Workspace, scope: &Scope, module: &Path) -> anyhow::Result<Option<Vec<PathBuf>>> {
    let Some(files) = workspace.files(scope)? else { return Ok(None) };
    let stem = module.file_stem().unwrap_or_default().to_string_lossy();
    let names_module = |source: &&Source| source.text().is_ok_and(|text| text.contains(&*stem));
    Ok(Some(files.sources.into_iter().filter(names_module).map(|source| source.path.clone()).collect()))
}

pub(super) fn refused(Refusal(reason): Refusal) -> Error {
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

    fn position(&self, offset: usize) -> Position {
        self.checkpoints.position(self.source.text(), offset)
    }

    fn describe(&self, suspects: &[reshape::Suspect]) -> Suspects {
        let text = self.source.text();
        let managers = Vec::from_iter(suspects.iter().filter(|one| one.hiding == Hiding::Manager).cloned());
        let (probe, exits) = self.source.naming_exits(&managers);
        let checkpoints = Checkpoints::new(&probe);
        let mut exits = exits.into_iter().map(|offset| checkpoints.position(&probe, offset));
        let describe = |suspect: &reshape::Suspect| {
            let is_in_probe = suspect.hiding == Hiding::Manager;
            let quoted = text[suspect.expression.clone()].lines().next().unwrap_or_default();
            let quoted = String::from_iter(quoted.chars().take(MAX_QUOTED_CHARACTERS));
            let (line, name) = (self.position(suspect.expression.start).line + 1, suspect.name.clone());
            Suspect {
                id: suspect.id,
                risk: format!("`{quoted}` at line {line} {}", suspect.risk()),
                ask_at: if is_in_probe {
                    exits.next()
                } else {
                    name.as_ref().map(|name| self.position(name.start))
                },
                is_in_probe,
                member: name.filter(|_| suspect.hiding == Hiding::Member).map(|name| text[name].into()),
            }
        };
        Suspects {
            all: suspects.iter().map(describe).collect(),
            probe: (!managers.is_empty()).then_some(probe),
        }
    }

    fn becomes(&self, text: String) -> Plan {
        Plan { files: vec![rewrite(self.path.clone(), Some(self.source.text().into()), text)] }
    }
}

fn plan_of(changes: Vec<reshape::ChangedFile>) -> Plan {
    Plan {
        files: changes.into_iter().map(|change| rewrite(change.path, change.before, change.after)).collect(),
    }
}

fn rewrite(file: PathBuf, base: Option<String>, text: String) -> FileEdits {
    let range = 0..base.as_ref().map_or(0, String::len);
    FileEdits { file, base, edits: vec![Edit { range, text }], to: None }
}

struct Disk {
    max_file_bytes: u64,
    resolver: Resolver,
}

impl Disk {
    fn of(workspace: &Workspace) -> Self {
        Self { max_file_bytes: workspace.max_file_bytes(), resolver: Resolver::default() }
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

    /// A declaration that can be read decides. A hover stands in for one in the server's own library.
    fn judge(&self, file: &File, evidence: &[Evidence]) -> Findings {
        let mut opened = HashMap::new();
        let mut worst = |places: &[(PathBuf, Position)]| {
            let judge = |(path, position): &(PathBuf, Position)| {
                let file = opened.entry(path.clone()).or_insert_with(|| self.open(path).ok()).as_ref()?;
                Some(file.source.judge_member(file.offset(*position).ok()?))
            };
            places.iter().filter_map(judge).max()
        };
        let judge = |known: &Evidence| {
            let suspect = file.source.suspect(known.id)?;
            let finding = match worst(&known.declarations) {
                Some(Finding::Inert) if worst(&known.namesakes) == Some(Finding::Acts) => Finding::Unknown,
                Some(finding) => finding,
                None => suspect.judge_hover(&known.hover),
            };
            Some((known.id, finding))
        };
        evidence.iter().filter_map(judge).collect()
    }

    fn offsets(&self, files: Vec<(PathBuf, Vec<Position>)>) -> Result<Vec<(PathBuf, Vec<usize>)>> {
        let in_bytes = |(path, positions): (PathBuf, Vec<Position>)| {
            let text = self.text(&path).map_err(refused)?;
            let checkpoints = Checkpoints::new(&text);
            let offsets =
                positions.into_iter().map(|at| checkpoints.offset(&text, at).ok_or_else(|| changed(&path)));
            Ok((path.clone(), offsets.collect::<Result<_>>()?))
        };
        files.into_iter().map(in_bytes).collect()
    }

    fn deleting(&self, deleted: reshape::Result<reshape::Deleted>) -> Result<Deleting> {
        let reshape::Deleted { files, uses, risks, extents } = deleted.map_err(refused)?;
        let mut opened = HashMap::new();
        let mut position = |path: &PathBuf, offset| {
            let file = opened.entry(path.clone()).or_insert_with(|| self.open(path));
            file.as_ref().map(|file| file.position(offset)).map_err(Error::clone)
        };
        let mut deleting = Deleting { plan: plan_of(files), uses: Vec::new(), risks, extents: Vec::new() };
        for (path, offset) in uses {
            deleting.uses.push((path.clone(), position(&path, offset)?));
        }
        for (path, bytes) in extents {
            deleting.extents.push((path.clone(), position(&path, bytes.start)?..position(&path, bytes.end)?));
        }
        Ok(deleting)
    }

    fn relocate(&self, request: PlanMove, bystanders: Vec<PathBuf>) -> Result<Moving> {
        let offset = self.open(&request.from)?.offset(request.position)?;
        let references = self.offsets(request.references)?;
        let (from, to, is_complete) = (request.from, request.to, request.is_complete);
        let moved =
            reshape::relocate(&reshape::Move { from, offset, to, references, is_complete, bystanders }, self)
                .map_err(refused)?;
        Ok(Moving { plan: plan_of(moved.files), still_exported: moved.still_exported })
    }
}

impl Files for Disk {
    fn exists(&self, path: &Path) -> bool {
        disk::exists(path)
    }

    fn read(&self, path: &Path) -> reshape::Result<reshape::Source> {
        self.parse(path, self.text(path)?)
    }

    fn resolve(&self, importer: &Path, specifier: &str) -> Option<PathBuf> {
        match self.resolver.resolve(importer.parent()?, specifier) {
            Resolved::Own(file) => Some(file),
            Resolved::Dependency | Resolved::Unknown => None,
        }
    }

    fn parse(&self, path: &Path, text: String) -> reshape::Result<reshape::Source> {
        let dialect = dialect(path)?;
        let tree = match dialect {
            Dialect::TypeScript => languages::parse_typescript(path, &text),
            _ => grammar_for(path).and_then(|grammar| {
                syntax::parse(&(grammar.language)(), languages::ipython::code_of(path, &text))
            }),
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

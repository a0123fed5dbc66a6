//! Moves a top-level declaration to another file, and keeps every import right.

mod cycles;
pub(crate) mod declaration;
mod delete;
mod edit_imports;
mod exports;
mod importers;
pub(crate) mod imports;
mod modes;
pub(crate) mod paths;
mod project;
mod target;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use declaration::Declaration;
pub(crate) use delete::INERT;
pub use delete::{Deleted, Deletion, delete, prune_imports};
use imports::{System, Wanted};
use project::Project;

use crate::scopes::Scopes;
use crate::{Result, Source};

/// The files as they are now.
pub trait Files {
    fn exists(&self, path: &Path) -> bool;
    fn read(&self, path: &Path) -> Result<Source>;
    /// The project's own script that an import names. The move's new file counts as existing.
    fn resolve(&self, importer: &Path, specifier: &str) -> Option<PathBuf>;
    /// Parses a text as the file at a path.
    fn parse(&self, path: &Path, text: String) -> Result<Source>;
}

pub struct Move {
    pub from: PathBuf,
    /// Where the declaration's name starts.
    pub offset: usize,
    pub to: PathBuf,
    /// Where each reference starts, by file.
    pub references: Vec<(PathBuf, Vec<usize>)>,
    /// Whether nothing else can be a reference.
    pub is_complete: bool,
    /// Files that may import all of the old file, or one of its own imports.
    pub bystanders: Vec<PathBuf>,
}

pub struct ChangedFile {
    pub path: PathBuf,
    /// `None` for a new file.
    pub before: Option<String>,
    pub after: String,
}

pub struct Moved {
    pub files: Vec<ChangedFile>,
    /// Why the old file still exports the name, if it does.
    pub still_exported: Option<String>,
}

pub fn relocate(request: &Move, files: &dyn Files) -> Result<Moved> {
    let (from, to) = (request.from.as_path(), request.to.as_path());
    let mut project = Project::new(files, request);
    let source = project.read(from)?;
    source.root().must_parse()?;
    let scopes = Scopes::of(&source);
    let declaration = Declaration::at(request.offset, &scopes, &source)?;
    let target = open_target(&mut project, &source, request)?;
    declaration.check(&scopes, from.parent() == to.parent())?;

    let needs = target::receive(&mut project, &declaration, &scopes, &target)?;
    modes::check_new_exports(&source, &scopes, &needs.from_source)?;
    importers::check_unassigned(&project, &Vec::from_iter(needs.from_source.iter().map(AsRef::as_ref)))?;
    let still_exported = importers::redirect(&mut project, &declaration)?;
    project.edit(from, declaration.removals())?;
    for name in &needs.from_source {
        exports::export(&mut project, from, name)?;
    }
    edit_imports::prune(&mut project, &needs.imported)?;
    let keeps_export = still_exported.is_some();
    let wanted = Wanted::named(project.specifier(from, to)?, declaration.name, declaration.is_type);
    let is_used = declaration.is_used_by_rest || (keeps_export && project.system != System::Standard);
    if is_used {
        // A checker takes `import a as a` for an export.
        let is_redundant_alias = project.system == System::Python && !declaration.is_used_by_rest;
        let item =
            if is_redundant_alias { format!("{0} as {0}", declaration.name) } else { wanted.item.clone() };
        edit_imports::add(&mut project, from, &Wanted { item, ..wanted.clone() })?;
    }
    if keeps_export && declaration.is_exported_in_place {
        edit_imports::add(&mut project, from, &Wanted { is_reexport: true, ..wanted })?;
    }
    exports::stay_a_module(&mut project, from)?;
    cycles::check(&project, &declaration)?;
    Ok(Moved { files: project.into_changes()?, still_exported })
}

fn open_target(project: &mut Project, source: &Source, request: &Move) -> Result<Rc<Source>> {
    let is_stub = |path: &Path| {
        path.to_string_lossy().contains(".d.") || path.extension().is_some_and(|extension| extension == "pyi")
    };
    if request.from == request.to {
        refuse!("the declaration is already in that file");
    }
    if [&request.from, &request.to]
        .iter()
        .any(|path| path.file_name().is_some_and(|name| is_stub(name.as_ref())))
    {
        refuse!("a file of type declarations describes other code, so nothing moves into or out of it");
    }
    let Some(system) = System::of(source) else {
        refuse!(
            "the file imports and exports nothing, so its names may be globals of a script. Make it a module first"
        );
    };
    project.system = system;
    if !project.exists(&request.to) {
        project.replace(&request.to, String::new())?;
    }
    let target = project.read(&request.to)?;
    target.root().must_parse()?;
    let fixed = match request.to.extension().and_then(|extension| extension.to_str()) {
        Some("mjs" | "mts") => Some(System::Standard),
        Some("cjs") => Some(System::Common),
        _ => System::of(&target),
    };
    if target.dialect != source.dialect || fixed.is_some_and(|other| other != system) {
        refuse!("the two files differ in language or module system. Choose a file like the first");
    }
    Ok(target)
}

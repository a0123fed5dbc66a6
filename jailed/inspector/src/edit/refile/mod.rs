//! Plans the move of a file or a directory. `reshape` respells the imports, and all other text is searched
//! for whatever else names the files.

mod conventions;
mod listing;
mod mentions;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use languages::disk;
use languages::ipython::{Mask, Translation};
use languages::notebook::{is_checkpoint, text_to_search};
use languages::positions::Checkpoints;
use languages::source::Source;
use languages::typescript_project::{Resolved, Resolver};
use listing::Listing;
use mentions::{Medium, Search};
use messages::edit::{Edit, FileEdits};
use messages::inspect::Skipped;
use messages::refile::{FileMove, PlanFileMove, Tie};
use protocol::text::decode;
use protocol::{Code, Position, Result};
use rayon::prelude::*;
use reshape::Dialect;
use reshape::refile::{self, Modules, Moves, Passage, Resolve, Review};

use crate::ledger::Kind;
use crate::workspace::Workspace;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Family {
    Script,
    Python,
}

impl Family {
    fn of(file: &Path) -> Option<Self> {
        match languages::serving(file)?.name {
            "typescript" => Some(Self::Script),
            "python" => Some(Self::Python),
            _ => None,
        }
    }
}

struct Planner<'a> {
    workspace: &'a Workspace,
    listing: &'a Listing,
    moves: &'a Moves,
    modules: &'a Modules<'a>,
    search: Search<'a>,
    resolvers: [Resolver; 2],
    /// The languages whose imports can name a file that moves.
    families: BTreeSet<Family>,
}

#[derive(Default)]
struct Examined {
    edits: Option<FileEdits>,
    left: Vec<(Position, Tie)>,
    imports: Vec<(PathBuf, bool)>,
    uses_doctest: bool,
    uses_django: bool,
}

/// `None` if a tracked list is missing.
pub fn plan(workspace: &Workspace, request: &PlanFileMove) -> Option<Result<FileMove>> {
    let listing = Listing::new(workspace, &request.projects)?;
    Some(listing.moves(&request.from, &request.to).and_then(|moves| plan_moves(workspace, &listing, &moves)))
}

fn plan_moves(workspace: &Workspace, listing: &Listing, moves: &Moves) -> Result<FileMove> {
    let read = |path: &Path| parse(&*workspace.source(path)?).ok();
    let files = Vec::from_iter(listing.files.iter().map(PathBuf::as_path));
    let modules = Modules::new(moves, &files, &listing.tops, read);
    // Settings that move cannot be read at their new place, so imports are resolved without them.
    let importable = || moves.files.iter().filter(|(old, _)| !conventions::configures_imports(old));
    let (gone, made) = importable().map(|(old, new)| (old.clone(), new.clone())).unzip();
    let planner = Planner {
        workspace,
        listing,
        moves,
        modules: &modules,
        search: Search::new(moves, listing, modules.old_names()),
        resolvers: [Resolver::default(), Resolver::with_planned(made, gone)],
        families: moves.files.keys().map(|file| Family::of(file).unwrap_or(Family::Script)).collect(),
    };
    let examined = Vec::from_par_iter(files.par_iter().map(|file| planner.examine(file)));
    let any = |has: fn(&Examined) -> bool| examined.iter().flatten().any(has);
    let (uses_doctest, uses_django) = (any(|it| it.uses_doctest), any(|it| it.uses_django));
    let mut planned = FileMove { skipped: listing.skipped.clone(), ..FileMove::default() };
    let mut imports = BTreeMap::<_, Vec<_>>::new();
    for (file, examined) in files.iter().zip(examined) {
        let examined = match examined {
            Err(Skipped { reason, .. }) if moves.files.contains_key(*file) && Family::of(file).is_some() => {
                return Err(Code::FileUnreadable.because(format!("{} cannot move: {reason}", file.display())));
            }
            Err(skipped) => {
                planned.skipped.push(skipped);
                Examined::default()
            }
            Ok(examined) => examined,
        };
        let to = moves.files.get(*file).cloned();
        let unread = || Some(FileEdits { file: file.into(), base: None, edits: Vec::new(), to: Some(to?) });
        planned.plan.files.extend(examined.edits.or_else(unread));
        let tie = |tie| if tie == Tie::InExample && !uses_doctest { Tie::Prose } else { tie };
        planned.left.extend(examined.left.into_iter().map(|(at, own)| (file.into(), at, tie(own))));
        if Family::of(file) == Some(Family::Python) {
            imports.entry(refile::module_of(file)).or_default().extend(examined.imports);
        }
    }
    planned
        .plan
        .files
        .extend(modules.made.iter().map(|file| FileEdits::new_file(file.clone(), String::new())));
    planned.risks.extend(modules.risks().into_iter().map(|risk| (moves.from.clone(), risk)));
    planned.risks.extend(refile::packages_at_risk(&modules, &imports, read));
    planned.risks.extend(conventions::risks(workspace, listing, moves, uses_django, &modules.made));
    planned.risks.extend(listing.left_behind(moves));
    Ok(planned)
}

fn parse(source: &Source) -> Result<reshape::Source, Skipped> {
    let dialect =
        if Family::of(&source.path) == Some(Family::Python) { Dialect::Python } else { Dialect::TypeScript };
    let text = source.text()?;
    let tree = source.tree().ok_or_else(|| source.skipped("it took too long to parse"))?;
    reshape::Source::new(text.into(), &tree, dialect).map_err(|refusal| source.skipped(&refusal.0))
}

/// No server checks a Python file that moves, so this is the last word on its syntax.
fn breaks_syntax(source: &Source, text: &str, edits: &[Edit]) -> bool {
    let parsed =
        || (source.language.evidence?.parse)(&source.path, &super::render::apply(text, edits.into())?);
    !edits.is_empty() && parsed().is_none_or(|tree| tree.root_node().has_error())
}

impl Planner<'_> {
    fn examine(&self, file: &Path) -> Result<Examined, Skipped> {
        let source = self.workspace.source(file).filter(|_| !crate::cancel::is_requested());
        let (text, review) = match (
            Family::of(file).filter(|own| self.families.contains(own) && !is_checkpoint(file)),
            &source,
        ) {
            (Some(family), Some(source)) => {
                let parsed = parse(source)?;
                let review = match family {
                    Family::Script => refile::review_script(file, &parsed, self.moves, self),
                    Family::Python => refile::review_python(file, &parsed, self.modules),
                };
                (source.text()?.to_owned(), Some(review))
            }
            _ => (self.text_of(file)?, None),
        };
        let (is_reviewed, medium) = (review.is_some(), Medium::of(file));
        let mut review = review.unwrap_or_default();
        let mut found = std::mem::take(&mut review.left);
        let reader = self.search.reader(file, &text, review.loads_anything);
        match is_reviewed {
            true => passages(file, &text, &review)
                .into_iter()
                .for_each(|(bytes, medium)| found.extend(reader.find(bytes, medium))),
            false => found.extend(reader.find(0..text.len(), medium)),
        }
        found.extend(reader.own_listing());
        found.sort();
        found.dedup_by_key(|(offset, _)| *offset);
        let checkpoints = (!found.is_empty()).then(|| Checkpoints::new(&text));
        let placed = |(offset, tie)| Some((checkpoints.as_ref()?.position(&text, offset), tie));
        let to = self.moves.files.get(file).cloned();
        let is_planned = !review.edits.is_empty() || (to.is_some() && languages::is_source_code(file));
        let edits = Vec::from_iter(review.edits.into_iter().map(|(range, text)| Edit { range, text }));
        if let Some(source) =
            source.filter(|source| !review.has_faults && breaks_syntax(source, &text, &edits))
        {
            return Err(source.skipped("it would not parse with its imports rewritten"));
        }
        Ok(Examined {
            left: found.into_iter().filter_map(placed).collect(),
            imports: review.imports,
            uses_doctest: medium != Medium::Prose && text.contains("doctest"),
            uses_django: is_reviewed && ["from django", "import django"].iter().any(|it| text.contains(it)),
            edits: is_planned.then(|| FileEdits { file: file.into(), base: Some(text), edits, to }),
        })
    }

    /// Empty for a binary file.
    fn text_of(&self, file: &Path) -> Result<String, Skipped> {
        let is_source = languages::is_source_code(file);
        match self.workspace.texts.read(file, self.workspace.max_file_bytes(), is_source) {
            Ok(bytes) => {
                Ok(bytes.map(|it| text_to_search(file, decode(&it).text).into_owned()).unwrap_or_default())
            }
            Err(_) if Kind::by_name(file).may_go_unread() => Ok(String::new()),
            Err(reason) => Err(Skipped { file: file.into(), reason }),
        }
    }
}

/// The parts of a source file to search. A component's markup is among them, and so is all the code of a file
/// that did not parse, but for the lines of imports that were understood.
fn passages(file: &Path, text: &str, review: &Review) -> Vec<(std::ops::Range<usize>, Medium)> {
    let medium = |passage: &Passage| match passage {
        Passage::Prose => Medium::Prose,
        Passage::String => Medium::String,
        Passage::PathPart => Medium::PathPart,
    };
    let mut all = Vec::from_iter(review.passages.iter().map(|(bytes, kind)| (bytes.clone(), medium(kind))));
    if protocol::is_notebook(file) {
        let medium = |mask| if mask == Mask::Prose { Medium::Prose } else { Medium::Foreign };
        all.extend(Translation::of(text).masks.into_iter().map(|(bytes, mask)| (bytes, medium(mask))));
    }
    if review.has_faults || languages::has_markup(file) {
        let mut known = Vec::from_iter(all.iter().map(|(bytes, _)| bytes).chain(&review.settled).cloned());
        known.sort_by_key(|bytes| bytes.start);
        let mut done = 0;
        for bytes in known.into_iter().chain(std::iter::once(text.len()..text.len())) {
            all.extend((done < bytes.start).then_some((done..bytes.start, Medium::Foreign)));
            done = done.max(bytes.end);
        }
    }
    all
}

impl Resolve for Planner<'_> {
    fn before(&self, dir: &Path, specifier: &str) -> Option<PathBuf> {
        own(self.resolvers[0].resolve(dir, specifier))
    }

    fn after(&self, dir: &Path, specifier: &str) -> Option<PathBuf> {
        own(self.resolvers[1].resolve(dir, specifier))
    }

    fn is_dependency(&self, dir: &Path, specifier: &str) -> bool {
        self.resolvers[0].resolve(dir, specifier) == Resolved::Dependency
    }

    fn is_listed(&self, file: &Path) -> bool {
        self.listing.files.contains(file)
    }

    fn package_of<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.ancestors().find(|dir| disk::exists(&dir.join("package.json")))
    }
}

fn own(resolved: Resolved) -> Option<PathBuf> {
    match resolved {
        Resolved::Own(file) => Some(file),
        Resolved::Dependency | Resolved::Unknown => None,
    }
}

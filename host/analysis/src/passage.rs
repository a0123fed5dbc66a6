//! Which lines a caller means: by number or by the symbols that they declare, on disk or at a revision.

use std::ops::Range;
use std::path::{Path, PathBuf};

use messages::git::{Commit, Stored};
use messages::inspect::Declaration;
use messages::names::FindMembers;
use protocol::{Code, Result};

use crate::git::Repository;
use crate::notebook::split_cell;
use crate::place::Name;
use crate::{Context, Notebook, Place, Relation, Spot, Symbol, definitions};

pub struct Passage {
    pub extent: Extent,
    pub revision: Option<String>,
}

pub enum Extent {
    /// `first` and `last` start at 1. A `last` past the end means the end. Of a notebook, numbered lines are
    /// those of its JSON, unless `file` names a cell.
    Lines { file: PathBuf, first: u32, last: u32, is_numbered: bool },
    /// Whole declarations, with their overloads. A name that a file only uses is followed.
    Symbols(Vec<Place>),
}

/// The lines that a passage has in one file.
pub(crate) struct Chosen {
    pub file: PathBuf,
    pub ranges: Vec<Range<u32>>,
    pub stored: Option<(Commit, Stored)>,
}

impl Extent {
    /// Whether it means a notebook's cells, and not its JSON.
    pub(crate) fn is_in_cells(&self) -> bool {
        !matches!(self, Self::Lines { file, is_numbered: true, .. } if split_cell(file).1.is_none())
    }

    /// The lines of a notebook's text that it means, given those that [`choose`] has found.
    pub(crate) fn in_cells(&self, notebook: &Notebook, chosen: Vec<Range<u32>>) -> Result<Vec<Range<u32>>> {
        let Self::Lines { file, first, last, .. } = self else { return Ok(chosen) };
        let Some(cell) = split_cell(file).1 else { return Ok(notebook.cells().to_vec()) };
        let Range { start, end } = notebook.lines_of(cell)?;
        Ok(Vec::from_iter(Some(notebook.line_at(cell, *first)?..end.min(start.saturating_add(*last)))))
    }

    pub(crate) fn starts_within(&self, file_lines: Option<u32>) -> Result<()> {
        match (self, file_lines) {
            (Self::Lines { file, first, .. }, Some(count)) if *first > count.max(1) => {
                Err(Code::InvalidArgument.because(format!(
                    "line {first} is past the end of {}, which has {count}",
                    file.display()
                )))
            }
            _ => Ok(()),
        }
    }
}

pub(crate) async fn choose(cx: &Context, Passage { extent, revision }: &Passage) -> Result<Vec<Chosen>> {
    let places = match extent {
        Extent::Symbols(places) => places,
        Extent::Lines { file, first, last, .. } => {
            let invalid = |message| Err(Code::InvalidArgument.because(message));
            if last < first {
                return invalid(format!("`endLine` {last} comes before `startLine` {first}"));
            }
            let ranges = Vec::from_iter(Some(first.saturating_sub(1)..*last));
            if let Some(revision) = revision {
                return Ok(vec![Chosen { ranges, ..stored_file(cx, file, revision).await? }]);
            }
            let located = cx.locate(file).await?;
            if located.is_dir {
                return invalid(format!(
                    "{} is a directory. List it with get_repo_structure",
                    file.display()
                ));
            }
            return Ok(vec![Chosen { file: located.path, ranges, stored: None }]);
        }
    };
    let (mut all, mut failures) = (Vec::<Chosen>::new(), Vec::new());
    for place in places {
        let found = match revision {
            Some(revision) => stored_symbol(cx, place, revision).await,
            None => lines_of(cx, place).await.map(|(file, ranges)| Chosen { file, ranges, stored: None }),
        };
        match found {
            Ok(found) => match all.iter_mut().find(|known| known.file == found.file) {
                Some(known) => known.ranges.extend(found.ranges),
                None => all.push(found),
            },
            Err(error) if places.len() > 1 && is_about_the_place(error.code) => failures.push(error),
            Err(error) => return Err(error),
        }
    }
    if let Some(first) = failures.first().filter(|_| all.is_empty()) {
        return Err(first
            .code
            .because(Vec::from_iter(failures.iter().map(|it| it.message.as_str())).join("\n")));
    }
    // One wrong name need not cost the others a second call.
    failures.into_iter().for_each(|error| cx.add_gap(format!("Not read: {}", error.message)));
    Ok(all)
}

fn is_about_the_place(code: Code) -> bool {
    matches!(code, Code::SymbolNotFound | Code::AmbiguousSymbol | Code::FileNotFound | Code::InvalidArgument)
}

async fn stored_file(cx: &Context, file: &Path, revision: &str) -> Result<Chosen> {
    let repository = Repository::of_file(cx, split_cell(file).0).await?;
    let commit = repository.commit(revision).await?;
    let stored = repository.stored(&commit).await?;
    Ok(Chosen { file: repository.file(), ranges: Vec::new(), stored: Some((commit, stored)) })
}

/// No server knows an old text, so its syntax decides. Without a file, the symbol is sought where it is now.
async fn stored_symbol(cx: &Context, place: &Place, revision: &str) -> Result<Chosen> {
    let file = match &place.file {
        Some(file) => file.clone(),
        None => lines_of(cx, place).await.map(|(file, _)| file).map_err(|error| match error.code {
            Code::SymbolNotFound => {
                error.code.because(format!("give `file` for a symbol that is gone. {}", error.message))
            }
            _ => error,
        })?,
    };
    let chosen = stored_file(cx, &file, revision).await?;
    let name = Name::new(place.symbol.as_deref().unwrap_or_default().trim());
    let declared = chosen.stored.iter().flat_map(|(_, stored)| &stored.declarations);
    if let Some(cells) = chosen.stored.as_ref().and_then(|(_, stored)| stored.cells.as_ref()) {
        cx.suppose_notebook(&chosen.file, cells);
    }
    let line = place.line.map(|line| cx.line_in(&chosen.file, &file, line)).transpose()?;
    let on_line = |found: &&Declaration| line.is_none_or(|line| found.position.line == line);
    let found = name.best(cx, declared.filter(on_line).cloned().collect()).await?;
    if found.is_empty() {
        return Err(Code::SymbolNotFound.because(format!(
            "{} declares no `{}` at that revision. Give `startLine` and `endLine` instead",
            cx.label(&chosen.file),
            name.whole
        )));
    }
    if found.iter().any(|other| other.containers != found[0].containers) {
        let candidate =
            |found: Declaration| (Symbol::from(found.clone()).qualified_name(), Spot::from(&found));
        return Err(
            cx.ambiguous(&format!("`{}`", name.whole), &Vec::from_iter(found.into_iter().map(candidate)))
        );
    }
    Ok(Chosen { ranges: found.iter().map(lines_declaring).collect(), ..chosen })
}

fn lines_declaring(declaration: &Declaration) -> Range<u32> {
    let Range { start, end } = declaration.extent;
    start.line..end.line.saturating_add(u32::from(end.character > 0 || end.line == start.line))
}

async fn lines_of(cx: &Context, place: &Place) -> Result<(PathBuf, Vec<Range<u32>>)> {
    let target = cx.target(place).await?;
    let declared_at = async |spot: &Spot| {
        let mut declared = cx.declarations_of(&cx.server(&target.language, &spot.file), &spot.file).await?;
        if !declared.iter().any(|declaration| declaration.position == spot.position) {
            let name = target.name.clone().unwrap_or_default();
            declared = cx.inspect(&FindMembers { files: vec![spot.file.to_path_buf()], name }).await?;
            declared.retain(|member| member.position == spot.position);
        }
        let own = declared.iter().find(|declaration| declaration.position == spot.position);
        let same = declared.iter().filter(|other| {
            own.is_some_and(|own| (&own.name, &own.containers) == (&other.name, &other.containers))
        });
        Result::<Vec<_>>::Ok(same.map(lines_declaring).collect())
    };
    let (mut spot, mut ranges) = (target.spot.clone(), declared_at(&target.spot).await?);
    // Without a server, a name alone stands for its namesakes in every file.
    if ranges.is_empty() || (place.file.is_none() && cx.no_server(&target.language).is_some()) {
        let mut spots = definitions(cx, &target, Relation::Definition).await?;
        if spots.iter().any(|spot| spot.file != spots[0].file) {
            let name = target.name.clone().unwrap_or_default();
            let candidates: Vec<_> = spots.into_iter().map(|spot| (name.clone(), spot)).collect();
            return Err(cx.ambiguous(&format!("`{name}`"), &candidates));
        }
        spot = spots.pop().ok_or_else(|| {
            Code::SymbolNotFound.because(format!(
                "no declaration is found for the name at {}. Give `startLine` and `endLine` instead",
                cx.describe(&target.spot)
            ))
        })?;
        ranges = declared_at(&spot).await?;
    }
    if ranges.is_empty() {
        cx.note().add("The symbol is local, and only the line that names it is shown.".into());
        ranges.push(spot.position.line..spot.position.line.saturating_add(1));
    }
    Ok((spot.file.to_path_buf(), ranges))
}

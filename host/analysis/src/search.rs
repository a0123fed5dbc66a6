//! Searches by text and by syntax, and the tree of files, over files of any kind.

use std::path::{Path, PathBuf};
use std::time::Duration;

use messages::inspect::Project;
use messages::search::{Fold, Hits, ListTree, Pattern, SearchSyntax, SearchText, Selection, Sweep, Tree};
use protocol::Result;
use protocol::inspector::Method;
use protocol::slice::Slice;

use crate::scope::within;
use crate::{Context, Covered, Status, count};

/// The inspector answers one request at a time, so no search may hold it for long.
const MAX_SWEEP_TIME: Duration = Duration::from_secs(20);

/// Which files to look at. The default is the whole workspace.
#[derive(Debug, Clone, Default)]
pub struct Files {
    pub path: Option<PathBuf>,
    pub globs: Vec<String>,
    pub include_ignored: bool,
}

/// Which hits to describe. The default is none: they are only counted.
#[derive(Debug, Clone, Copy, Default)]
pub struct Wanted {
    pub slice: Slice,
    /// Lines before and after each.
    pub context: usize,
}

pub struct SearchResult<T> {
    pub found: T,
    /// Checkouts, such as worktrees, that lie among the files and answer for themselves.
    pub separate_projects: usize,
}

/// Gives a hit for each matching line, or with `every_match` for each match.
pub async fn search_text(
    cx: &Context,
    files: &Files,
    pattern: Pattern,
    every_match: bool,
    wanted: Wanted,
) -> Result<SearchResult<Hits>> {
    let request = |selection| SearchText { sweep: sweep(cx, selection, wanted), pattern, every_match };
    let findings = survey(cx, files, request).await?;
    cx.note().skip(findings.found.skipped.iter().cloned());
    Ok(findings)
}

pub async fn search_syntax(
    cx: &Context,
    files: &Files,
    query: String,
    language: Option<String>,
    wanted: Wanted,
) -> Result<SearchResult<Hits>> {
    let request = |selection| SearchSyntax { sweep: sweep(cx, selection, wanted), query, language };
    let findings = survey(cx, files, request).await?;
    cx.note().skip(findings.found.skipped.iter().cloned());
    Ok(findings)
}

pub async fn structure(cx: &Context, files: &Files, fold: Fold, slice: Slice) -> Result<SearchResult<Tree>> {
    let findings = survey(cx, files, |selection| ListTree { selection, slice, fold }).await?;
    cx.note().skip(findings.found.skipped.iter().cloned());
    Ok(findings)
}

impl Files {
    /// The status of work on some number of these files. If there were none, it says why.
    pub async fn status(&self, cx: &Context, verb: &str, number: usize) -> Result<Status> {
        if let Some(covered) = Covered::many(verb, number, "file") {
            return Ok(Status::complete(covered));
        }
        let listed = async |files: &Self| {
            let listing =
                cx.collect(async |cx| structure(cx, files, Fold::AtDepth(0), Slice::default()).await);
            // The work itself has named the same gaps.
            listing.await.ignoring_gaps().map(|listing| listing.found.size.files)
        };
        if listed(self).await? > 0 {
            return Ok(Status::incomplete(
                "No file here could be read as text. Secrets and binary files never are.",
            ));
        }
        // Without a path, this would walk every dependency for the sake of a mistyped glob.
        if self.path.is_some() && !self.include_ignored {
            let ignored = listed(&Self { include_ignored: true, ..self.clone() }).await?;
            if ignored > 0 {
                return Ok(Status::incomplete(format!(
                    "Every file here is ignored ({}). search_text has `includeIgnored` for those.",
                    count(ignored, "file")
                )));
            }
        }
        let files = if self.include_ignored { "No file" } else { "No file, ignored ones aside," };
        Ok(Status::incomplete(match self.globs.is_empty() {
            true => format!("{files} is here."),
            false => format!("{files} matches `glob`."),
        }))
    }
}

fn sweep(cx: &Context, selection: Selection, Wanted { slice, context }: Wanted) -> Sweep {
    // A search makes two passes, each with this limit.
    Sweep { selection, slice, context, time_limit: (cx.time_left() / 2).min(MAX_SWEEP_TIME) }
}

async fn survey<T, M>(
    cx: &Context,
    files: &Files,
    request: impl FnOnce(Selection) -> M,
) -> Result<SearchResult<T>>
where
    M: Method<Answer = Option<Result<T>>>,
{
    let asked = match files.path.as_deref().filter(|path| !path.as_os_str().is_empty()) {
        Some(path) => Some(cx.locate(path).await?).map(|located| (located.path, located.is_dir)),
        None => cx.focus.clone().map(|dir| (dir, true)),
    };
    let mut bases = Vec::from_iter(cx.roots().iter().cloned());
    let (under, projects) = match asked {
        None => (bases.clone(), cx.workspace_projects().await?),
        Some((file, false)) => (vec![file], Vec::new()),
        Some((dir, true)) => {
            bases.push(dir.clone());
            let projects = cx.projects_around(&dir).await?;
            (vec![dir], projects)
        }
    };
    let projects = within(&with_gathered(cx, projects, &under).await?, &under);
    let is_under = |dir: &&Path| under.iter().any(|top| dir.starts_with(top));
    let separate_projects = cx.separate_projects(&projects, None).filter(is_under).count();
    let Files { globs, include_ignored, .. } = files.clone();
    let selection = Selection { projects: projects.clone(), under, globs, bases, include_ignored };
    Ok(SearchResult { found: cx.with_tracked(&projects, &request(selection)).await??, separate_projects })
}

/// Adds the repositories in a root that is only a folder of them.
async fn with_gathered(cx: &Context, mut projects: Vec<Project>, under: &[PathBuf]) -> Result<Vec<Project>> {
    let is_gathered = |dir: &&Path| {
        let outer = dir.parent().and_then(|parent| cx.project_of(parent));
        projects.iter().any(|project| Some(project.dir.as_path()) == outer && project.stamp.is_none())
            && under.iter().any(|top| dir.starts_with(top))
    };
    let gathered: Vec<_> = cx.separate_projects(&projects, None).filter(is_gathered).collect();
    let gathered = cx.with_submodules(gathered).await?;
    projects.extend(gathered);
    Ok(projects)
}

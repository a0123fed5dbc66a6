//! Which files a search covers, and searches over them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use messages::inspect::{
    Classify, Declaration, Excludes, FileMatches, FindDeclarations, FindWord, Found, Project, Role, Scope,
    SetTracked, Skipped, Syntax, TrackedFiles,
};
use protocol::inspector::Method;
use protocol::{Code, Result};

use crate::spot::by_file;
use crate::{Context, Spot};

/// The inspector can be relaunched between receiving a tracked list and using it.
const MAX_SEARCH_ATTEMPTS: usize = 4;
const SPARSE: &str = "tracked, but this sparse checkout lacks it; `git sparse-checkout add` brings it";

impl Context {
    /// The projects that belong with a file: the roots and their submodules, or else the separate
    /// checkout that holds it.
    pub(crate) async fn projects_around(&self, file: &Path) -> Result<Vec<Project>> {
        let mut projects = Vec::new();
        let mut enclosing: Vec<_> =
            file.ancestors().filter(|dir| self.layout.projects.contains(*dir)).collect();
        // From the outside in, since a submodule is searched with the repository that holds it.
        while let Some(dir) = enclosing.pop() {
            if !projects.iter().any(|project: &Project| project.dir == dir) {
                projects = if self.roots().contains(dir) {
                    self.top_projects().await?
                } else {
                    self.with_submodules([dir]).await?
                };
            }
        }
        if projects.is_empty() { self.top_projects().await } else { Ok(projects) }
    }

    pub(crate) async fn scope_around(&self, language: &str, file: &Path) -> Result<Scope> {
        Ok(Scope { language: language.into(), projects: self.projects_around(file).await? })
    }

    async fn top_projects(&self) -> Result<Vec<Project>> {
        self.with_submodules(self.roots().iter().map(PathBuf::as_path)).await
    }

    /// The projects of a search that starts from no file.
    pub(crate) async fn workspace_projects(&self) -> Result<Vec<Project>> {
        match &self.focus {
            Some(dir) => self.projects_around(dir).await,
            None => self.top_projects().await,
        }
    }

    /// The checkouts beneath a directory that `projects` leaves out.
    pub(crate) fn separate_projects<'a>(
        &'a self,
        projects: &'a [Project],
        under: Option<&'a Path>,
    ) -> impl Iterator<Item = &'a Path> {
        let beneath =
            self.layout.projects.iter().filter(move |dir| under.is_none_or(|top| dir.starts_with(top)));
        beneath.filter(|dir| !projects.iter().any(|project| project.dir == **dir)).map(PathBuf::as_path)
    }

    pub(crate) async fn with_submodules<'a>(
        &self,
        dirs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Vec<Project>> {
        let mut pending: Vec<_> = dirs.into_iter().map(Path::to_path_buf).collect();
        let mut stamps = BTreeMap::new();
        while let Some(dir) = pending.pop() {
            if stamps.contains_key(&dir) || !self.layout.projects.contains(&dir) {
                continue;
            }
            let state = self.without_git(&dir, self.index_state(&dir).await)?;
            pending.extend(state.submodules);
            let excludes = state.exclude.map_or_else(Excludes::default, |exclude| {
                let user = self.git_settings(&dir);
                let ignore_case = state.ignore_case.or(user.ignore_case) == Some(true);
                Excludes { rules: user.with_exclude(&exclude), ignore_case }
            });
            stamps.insert(dir.clone(), Project { dir, stamp: state.stamp, excludes, absent: state.absent });
        }
        Ok(stamps.into_values().collect())
    }

    /// A damaged repository is still searched, by its ignore rules alone.
    fn without_git<T: Default>(&self, project: &Path, answer: Result<T>) -> Result<T> {
        match answer {
            Err(error) if error.code == Code::ProviderFailed => {
                self.note().add(format!(
                    "Git's list of files in {} is unavailable, so tracked files that are ignored were not searched: {}",
                    self.label(project),
                    error.message
                ));
                Ok(T::default())
            }
            other => other,
        }
    }

    /// Runs a search, notes the files that it skipped, and returns what it found.
    pub(crate) async fn search<T, M>(&self, scope: &Scope, request: M) -> Result<Vec<T>>
    where
        M: Method<Answer = Option<Found<T>>>,
    {
        let found = self.with_tracked(&scope.projects, &request).await?;
        self.note().skip(found.skipped);
        Ok(found.items)
    }

    /// Makes a request, and supplies the tracked lists if the inspector lacks them. Every search over a
    /// project's files comes through here, and so names the tracked files that are not on disk.
    pub(crate) async fn with_tracked<T, M>(&self, projects: &[Project], request: &M) -> Result<T>
    where
        M: Method<Answer = Option<T>>,
    {
        let absent = projects.iter().flat_map(|project| &project.absent);
        self.note().skip(absent.map(|file| Skipped { file: file.clone(), reason: SPARSE.into() }));
        for _ in 0..MAX_SEARCH_ATTEMPTS {
            if let Some(answer) = self.inspect(request).await? {
                return Ok(answer);
            }
            for project in projects.iter().filter(|project| project.stamp.is_some()) {
                let files = self.without_git(
                    &project.dir,
                    self.inspect(&TrackedFiles { project: project.dir.clone() }).await,
                )?;
                self.inspect(&SetTracked { project: project.clone(), files }).await?;
            }
        }
        Err(Code::ProviderFailed.because("the files kept changing while they were listed. Call again"))
    }

    pub(crate) async fn find_word(&self, scope: &Scope, word: &str) -> Result<Vec<FileMatches>> {
        self.search(scope, FindWord { scope: scope.clone(), word: word.into() }).await
    }

    pub(crate) async fn find_declarations(&self, scope: &Scope, name: &str) -> Result<Vec<Declaration>> {
        self.search(scope, FindDeclarations { scope: scope.clone(), name: name.into(), substring: false })
            .await
    }

    pub(crate) async fn with_role(
        &self,
        mut spots: Vec<Spot>,
        wanted: fn(Role) -> bool,
    ) -> Result<Vec<Spot>> {
        let mut syntax = self.classify(&spots).await?.into_iter();
        spots.retain(|_| syntax.next().is_some_and(|syntax| wanted(syntax.role)));
        Ok(spots)
    }

    /// The matches of a word that have one of some roles.
    pub(crate) async fn find_in_role(
        &self,
        scope: &Scope,
        word: &str,
        wanted: fn(Role) -> bool,
    ) -> Result<Vec<Spot>> {
        self.with_role(self.find_word(scope, word).await?.iter().flat_map(spots_of).collect(), wanted).await
    }

    /// What the syntax says at each spot. Outside the roots and grants, the inspector cannot tell.
    pub(crate) async fn classify(&self, spots: &[Spot]) -> Result<Vec<Syntax>> {
        if spots.is_empty() {
            return Ok(Vec::new());
        }
        let mut syntax: Vec<_> =
            self.inspect(&Classify { files: by_file(spots) }).await?.into_iter().flatten().collect();
        syntax.resize(
            spots.len(),
            Syntax { role: Role::Unknown, alias: None, default_export: false, meaning: None },
        );
        Ok(syntax)
    }
}

/// The projects for a search of some paths, to which files that are absent elsewhere do not matter.
pub(crate) fn within(projects: &[Project], under: &[PathBuf]) -> Vec<Project> {
    let mut projects = projects.to_vec();
    for project in &mut projects {
        project.absent.retain(|path| under.iter().any(|top| path.starts_with(top) || top.starts_with(path)));
    }
    projects
}

pub(crate) fn spots_of(matches: &FileMatches) -> impl Iterator<Item = Spot> {
    let first = Spot::new(matches.file.as_path(), Default::default());
    matches.positions.iter().map(move |&position| first.moved_to(position))
}

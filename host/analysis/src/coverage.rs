//! The source files that a search over some languages leaves out.

use std::path::PathBuf;

use messages::coverage::{Mention, SourceFiles, TakeCensus};
use messages::inspect::Project;
use protocol::Result;

use crate::scope::within;
use crate::{Context, Covered, Status, count};

impl Context {
    /// A gap for each language beneath a path that is not among those examined.
    pub(crate) async fn unexamined(
        &self,
        projects: &[Project],
        under: Vec<PathBuf>,
        examined: &[&str],
    ) -> Result<Vec<String>> {
        let found = self.census(projects, under, examined, None).await?;
        let unnamed = found.iter().filter(|files| files.named_by.is_none());
        Ok(unnamed.map(|files| self.left_out(files, "went unexamined")).collect())
    }

    /// Notes the files that mention a name, in languages where no declaration can be recognized.
    pub(crate) async fn note_unparsed(&self, projects: &[Project], mention: Mention) -> Result<()> {
        let under = Vec::from_iter(self.places_under(None).await?);
        let parsed = Vec::from_iter(self.all_languages());
        for files in self.census(projects, under, &parsed, Some(mention)).await? {
            self.add_gap(self.left_out(&files, "may hold the name and went unexamined"));
        }
        Ok(())
    }

    /// The status of a search of the workspace's declarations that found some number of them.
    pub async fn declarations_status(&self, found: usize) -> Result<Status> {
        let covered = (found > 0 || self.has_parsed_files().await?)
            .then(|| Covered::one("Searched the workspace's declarations"));
        Ok(Status::covering(covered, "No source file here is in a language that glovebox parses."))
    }

    async fn has_parsed_files(&self) -> Result<bool> {
        let mut projects = self.workspace_projects().await?;
        let separate = Vec::from_iter(self.separate_projects(&projects, self.focus.as_deref()));
        let separate = self.with_submodules(separate).await?;
        projects.extend(separate);
        let found = self.census(&projects, Vec::from_iter(self.places_under(None).await?), &[], None).await?;
        Ok(found.iter().any(|files| self.all_languages().any(|known| known == files.language)))
    }

    async fn census(
        &self,
        projects: &[Project],
        under: Vec<PathBuf>,
        except: &[&str],
        holding: Option<Mention>,
    ) -> Result<Vec<SourceFiles>> {
        let except = except.iter().map(ToString::to_string).collect();
        let request = TakeCensus { projects: within(projects, &under), under, except, holding };
        self.with_tracked(&request.projects, &request).await
    }

    fn left_out(&self, SourceFiles { language, total, first, .. }: &SourceFiles, what: &str) -> String {
        let mut files = Vec::from_iter(first.iter().map(|file| self.label(file).to_string())).join(", ");
        if *total > first.len() {
            files += &format!(" and {} more", total - first.len());
        }
        let reason = match self.no_server(language) {
            Some(reason) => reason,
            None if self.languages().any(|known| known == language) => "this tool does not support them",
            None => "glovebox reads them only as text, with search_text and read_code",
        };
        let number = count(*total, &format!("{language} file"));
        format!("{number} {what} ({files}): {}.", reason.trim_end_matches('.'))
    }
}

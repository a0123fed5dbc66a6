//! Lets a language's own server answer for the packages that need no stand-in, since it is the faster.

use std::path::Path;
use std::sync::Arc;

use messages::coverage::FindPlainPackages;
use protocol::Result;

use crate::server::Server;

impl Server<'_> {
    /// Whether some files all lie in packages that have nothing to do with components. With no file, whether
    /// there is any such package.
    pub(crate) async fn are_plain(&self, files: &[&Path]) -> Result<bool> {
        let cx = self.cx;
        if !cx.layout.languages.iter().any(|known| known.name == self.language && known.has_components) {
            return Ok(false);
        }
        let packages = match cx.plain_packages(&self.project, None) {
            Some(known) => known,
            None => {
                // What the listing lacks is for a search to name, and no gap in every other answer.
                let find = async |cx: &crate::Context| {
                    let request = FindPlainPackages { projects: cx.projects_around(&self.project).await? };
                    cx.with_tracked(&request.projects, &request).await
                };
                let found = Arc::new(cx.collect(find).await.ignoring_gaps()?);
                cx.plain_packages(&self.project, Some(found)).unwrap_or_default()
            }
        };
        let mut files = files.iter().copied().filter(|file| !lsp::is_served_apart(file)).peekable();
        let is_plain = |file: &Path| {
            cx.stand_in_for(file).is_none()
                && file.ancestors().find_map(|dir| packages.get(dir)) == Some(&true)
        };
        Ok(if files.peek().is_some() {
            files.all(is_plain)
        } else {
            packages.values().any(|is_plain| *is_plain)
        })
    }
}

//! On macOS and Windows, a path reaches a file or directory however their letters differ in case.

use std::collections::HashMap;

use super::Follower;
use super::named::LISTED_FILE_BYTES;

/// The paths of what lies directly in one directory, by their names in lower case.
pub(super) type Listing = HashMap<String, Vec<String>>;

impl Follower<'_> {
    /// The other files that this path may open.
    pub(super) fn namesakes(&self, path: &str) -> Vec<String> {
        let mut paths = self.file.repository.in_any_case(path);
        paths.retain(|other| other != path);
        paths
    }

    /// The repository's spelling of a file's path. If it has several, the others may run too.
    pub(super) fn as_spelled(&mut self, path: String) -> String {
        let mut namesakes = self.namesakes(&path);
        let is_held = self.file.repository.holds(&path);
        let path = namesakes.pop_if(|_| !is_held).unwrap_or(path);
        self.possible.extend(namesakes);
        path
    }

    /// The directories that this path may enter, with its own spelling first. It is walked step by step,
    /// since any step may be a symlink.
    pub(super) fn directories_in_any_case(&mut self, path: &str) -> Vec<String> {
        let mut reached = vec![String::new()];
        for step in path.split('/').filter(|step| !step.is_empty()).map(str::to_lowercase) {
            for parent in std::mem::take(&mut reached) {
                let found = self.listing(&parent).get(&step).cloned().unwrap_or_default();
                if !self.afford(found.iter().map(String::len).sum()) {
                    return Vec::new();
                }
                reached.extend(found);
            }
        }
        reached.retain(|directory| directory != path);
        // A listing leaves out what git ignores, which may be a symlink to files that it does not.
        if path.is_empty() || self.file.repository.holds(path) {
            reached.insert(0, path.to_owned());
        }
        reached
    }

    /// Each directory is listed once, however many paths lead through it.
    fn listing(&mut self, directory: &str) -> &Listing {
        if !self.listings.contains_key(directory) {
            let (mut listing, mut previous, mut bytes) = (Listing::new(), "", 0);
            for file in self.file.repository.files_beneath(directory) {
                let name = file.split('/').next().unwrap_or_default();
                bytes += LISTED_FILE_BYTES;
                if std::mem::replace(&mut previous, name) != name {
                    let path = format!("{directory}/{name}").trim_start_matches('/').to_owned();
                    let paths = listing.entry(name.to_lowercase()).or_default();
                    paths.extend((paths.last() != Some(&path)).then_some(path));
                }
            }
            self.afford(bytes);
            self.listings.insert(directory.to_owned(), listing);
        }
        &self.listings[directory]
    }
}

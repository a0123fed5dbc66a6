//! What a rule may look at.

pub struct File<'a> {
    /// Relative to the repository's top, with `/` between its parts.
    pub path: &'a str,
    /// Without a byte order mark. Bytes that are not UTF-8 have become U+FFFD.
    pub text: &'a str,
    pub repository: &'a dyn Repository,
}

/// The other files of the same revision, for rules that follow a command into its script.
pub trait Repository: Sync {
    /// Whether the repository itself supplies a file or directory at this path.
    fn holds(&self, path: &str) -> bool;
    /// Follows symlinks inside the repository.
    fn read(&self, path: &str) -> Option<String>;
    /// The files that the repository supplies beneath a directory, relative to that.
    fn files_beneath(&self, directory: &str) -> Box<dyn Iterator<Item = &str> + '_>;
    /// The files that this path would open on macOS or Windows, where letter case does not count.
    fn in_any_case(&self, path: &str) -> Vec<String>;
}

/// Empty for a file at the top.
pub(crate) fn directory_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(directory, _)| directory)
}

/// Where `relative` leads from `directory`, by spelling alone. `None` if that is outside the repository.
pub(crate) fn resolve(directory: &str, relative: &str) -> Option<String> {
    if relative.starts_with(['/', '~']) || relative.get(1..3) == Some(":/") {
        return None;
    }
    let (parts, climbs) = fold(directory.split('/').chain(relative.split('/')));
    (!climbs).then(|| parts.join("/"))
}

/// The parts of a path without its `.` and `..`, and whether it climbs above its start. Rules judge paths
/// as text, so that the verdict is the same on every system.
pub(crate) fn fold<'a>(steps: impl Iterator<Item = &'a str>) -> (Vec<&'a str>, bool) {
    let (mut parts, mut climbs) = (Vec::new(), false);
    for step in steps {
        match step {
            "" | "." => {}
            ".." => climbs |= parts.pop().is_none(),
            _ => parts.push(step),
        }
    }
    (parts, climbs)
}

pub(crate) fn name_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

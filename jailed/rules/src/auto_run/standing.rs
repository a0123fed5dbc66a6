//! Settings that lie where opening the repository does not load them.

use super::host::{Host, Read};
use crate::document::Node;
use crate::subject::{directory_of, name_of};
use crate::{File, Level, document};

#[rustfmt::skip]
const TEST_DIRECTORIES: &[&str] =
    &["test", "tests", "testdata", "test-data", "test_data", "fixture", "fixtures", "e2e", "evals", "snapshots"];
/// People work in a directory of tests, and open it, but not in one of these.
const DATA_DIRECTORIES: &[&str] = &["testdata", "data", "fixture", "fixtures", "snapshots"];
const SAMPLE_DIRECTORIES: &[&str] = &["example", "examples", "sample", "samples", "template", "templates"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Live,
    /// Someone may open, copy or install it.
    Offered(&'static str),
    TestData,
}

impl Standing {
    pub fn of(file: &File, host: &Host) -> Self {
        let project = host.project(file.path);
        let is_plugin = host.read == Read::OnceInstalled
            || name_of(file.path) == ".mcp.json"
                && !project.is_empty()
                && file.repository.holds(&format!("{}/.claude-plugin", directory_of(file.path)));
        let is_suite = host.read != Read::AsData
            && !is_among_tests(directory_of(project))
            && !is_under(name_of(project), DATA_DIRECTORIES);
        let is_test_data = is_among_tests(project) && !is_suite;
        let standing = match host.read {
            Read::Anywhere => Self::Live,
            Read::OnLoad if is_test_data => Self::Offered("among tests"),
            _ if is_test_data => Self::TestData,
            _ if is_plugin => Self::Offered("once it is installed"),
            _ if is_under(project, SAMPLE_DIRECTORIES) => Self::Offered("in an example"),
            _ => Self::Live,
        };
        // Any directory can be a plugin, and its `.mcp.json` then starts with the project.
        let may_be_plugin = is_plugin || name_of(file.path) == ".mcp.json";
        if standing != Self::Live && may_be_plugin && adds_marketplace(file) { Self::Live } else { standing }
    }

    pub fn temper(self, level: Level) -> Level {
        match (self, level) {
            (Self::TestData, Level::New) => Level::Note,
            (Self::TestData, Level::Block) | (Self::Offered(_), Level::New) => Level::WarnUnlessAdded,
            _ => level,
        }
    }

    /// Why the level is lower.
    pub fn remark(self) -> &'static str {
        match self {
            Self::Live => "",
            Self::Offered(remark) => remark,
            Self::TestData => "among tests",
        }
    }
}

pub(super) fn is_among_tests(directory: &str) -> bool {
    is_under(directory, TEST_DIRECTORIES)
}

/// A directory's name may also end in one of `names`, as `integration-tests` does.
fn is_under(directory: &str, names: &[&str]) -> bool {
    directory.to_ascii_lowercase().split('/').map(|name| name.trim_matches('_')).any(|name| {
        names.contains(&name) || name.rsplit_once(['-', '_']).is_some_and(|(_, last)| names.contains(&last))
    })
}

/// Whether the project's own settings can install plugins from the repository.
fn adds_marketplace(file: &File) -> bool {
    let texts =
        [".claude/settings.json", ".claude/settings.local.json"].map(|path| file.repository.read(path));
    let is_local = |(_, marketplace): &(String, Node)| {
        let mut kinds = marketplace.get("source").flat_map(|source| source.texts("source")).peekable();
        kinds.peek().is_none() || kinds.any(|kind| !matches!(kind, "github" | "git" | "url" | "npm"))
    };
    let adds = |text: &String| {
        let top = document::json(text).ok();
        top.is_none_or(|top| top.get("extraKnownMarketplaces").flat_map(Node::entries).any(is_local))
    };
    texts.iter().flatten().any(adds)
}

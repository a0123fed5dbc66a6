//! What each provider may do, and why. Nothing here depends on a repository.

mod backups;
mod catalog;
pub mod git_data;
pub mod ignored;
mod names;
mod package;
mod policy;
mod runtime;
mod secrets;
mod stand_in;
mod template;
mod toolchain;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::LazyLock;

pub use catalog::{Catalog, users_policy};
pub use git_data::is_git_dir;
pub use names::Names;
pub use package::{Package, Registry};
pub use policy::*;
pub use runtime::{Allowance, Allowed, Runtime};
pub use secrets::{SecretList, ShownIgnored};
pub use stand_in::{Scripts, WORKSPACE_COPY, WorkspaceCopy};
pub use template::{Template, fill};
pub use toolchain::{Beside, Candidate, Grant, Keeps, Need, Variable};

static SHIPPED: LazyLock<Vec<Policy>> = LazyLock::new(|| {
    [
        include_str!("../typescript.toml"),
        include_str!("../python.toml"),
        include_str!("../vue.toml"),
        include_str!("../tsserver.toml"),
        include_str!("../go.toml"),
        include_str!("../rust.toml"),
        include_str!("../cpp.toml"),
        include_str!("../java.toml"),
        include_str!("../inspect.toml"),
        include_str!("../git.toml"),
        include_str!("../scan.toml"),
        include_str!("../write.toml"),
    ]
    .map(|text| toml::from_str(text).expect("shipped policies parse"))
    .into()
});

pub fn all() -> &'static [Policy] {
    &SHIPPED
}

pub fn named(name: &str) -> Option<&'static Policy> {
    all().iter().find(|policy| policy.name == name)
}

/// The policies of language servers.
pub fn languages() -> impl Iterator<Item = (&'static Policy, &'static Language)> {
    all().iter().filter_map(|policy| Some((policy, policy.language.as_ref()?)))
}

/// The policy whose language server takes this file as source.
pub fn for_source(file: &Path) -> Option<&'static Policy> {
    static SERVED: LazyLock<HashMap<&str, &Policy>> = LazyLock::new(|| {
        let mut served = HashMap::new();
        for (policy, language) in languages() {
            for extension in language.extensions.keys() {
                served.entry(extension.as_str()).or_insert(policy);
            }
        }
        served
    });
    SERVED.get(extension_of(file)?.as_str()).copied()
}

fn extension_of(file: &Path) -> Option<String> {
    Some(file.extension()?.to_str()?.to_ascii_lowercase())
}

/// The extensions of each language that the inspector can parse without a server.
static GRAMMARS: LazyLock<BTreeMap<String, Vec<String>>> =
    LazyLock::new(|| toml::from_str(include_str!("../grammars.toml")).expect("the shipped list parses"));

/// A file's language, whether or not it has a server.
pub fn language_of(file: &Path) -> Option<&'static str> {
    let by_grammar = || {
        let extension = extension_of(file)?;
        GRAMMARS.iter().find(|(_, extensions)| extensions.contains(&extension))
    };
    let served = for_source(file).map(|policy| &policy.principal().unwrap_or(policy).name);
    served.or_else(|| Some(by_grammar()?.0)).map(String::as_str)
}

/// Every language and stand-in, those with a server first.
pub fn language_names() -> Vec<&'static str> {
    let served = languages().map(|(policy, _)| &policy.name);
    served.chain(GRAMMARS.keys().filter(|name| named(name).is_none())).map(String::as_str).collect()
}

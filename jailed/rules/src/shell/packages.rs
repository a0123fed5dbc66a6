//! Packages that are installed or run from an address, and not from the registry that the user has set.

use super::{Action, Analysis, Data, Supply, paths};

#[rustfmt::skip]
const MANAGERS: &[&str] = &[
    "pip", "pipx", "uv", "poetry", "pdm", "pipenv", "conda", "mamba", "micromamba", "npm", "pnpm", "yarn", "bun",
    "deno", "cargo", "gem",
];
/// Each runs the package that is its first operand.
const RUNNERS: &[&str] = &["npx", "pnpx", "bunx", "uvx"];
const INSTALLING: &[&str] = &["install", "i", "add", "ci", "sync", "create"];
const RUNNING: &[&str] = &["run", "exec", "dlx", "x"];
const PACKAGE_OPTIONS: &[&str] = &["--from", "--with", "--spec", "--package", "-p", "--git", "-e", "-r"];
#[rustfmt::skip]
const INDEX_OPTIONS: &[&str] = &[
    "-i", "--index", "--index-url", "--extra-index-url", "--default-index", "-f", "--find-links", "--registry",
    "-c", "--channel", "--source",
];
const OTHER_OPTIONS: &[&str] = &["--proxy", "--python", "--directory", "--project", "--prefix"];
#[rustfmt::skip]
const INDEX_VARIABLES: &[&str] = &[
    "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL",
    "UV_DEFAULT_INDEX", "NPM_CONFIG_REGISTRY", "npm_config_registry",
];

/// What an address that packages come from names.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PackageSource {
    /// Code that its host can change.
    Package,
    /// One commit, by its full id.
    Commit,
    Index,
}

impl Analysis {
    /// These are events and no risks, since many an honest hook installs from an address.
    pub(super) fn note_package_sources(&mut self, program: &str, arguments: &[Data]) {
        let program = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let mut runs = RUNNERS.contains(&program);
        if !runs && !MANAGERS.contains(&program) {
            return;
        }
        let (mut installs, mut sources) = (false, Vec::new());
        let mut words = arguments.iter().map(|word| word.text.as_str()).peekable();
        while let Some(word) = words.next() {
            let (option, attached) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
            // Some of these letters take no value in another manager.
            let mut value = || attached.or_else(|| words.next_if(|it| option.len() > 2 || it.contains(':')));
            if INDEX_OPTIONS.contains(&option) || !runs && !installs && is_index_setting(option) {
                installs |= !option.starts_with('-');
                sources.extend(value().map(|it| (it.to_owned(), PackageSource::Index)));
            } else if PACKAGE_OPTIONS.contains(&option) {
                sources.extend(value().map(|it| (it.to_owned(), PackageSource::Package)));
            } else if OTHER_OPTIONS.contains(&option) {
                value();
            } else if !word.starts_with('-') && (runs || installs) {
                sources.push((word.to_owned(), PackageSource::Package));
                // The other words are the package's own arguments.
                if runs {
                    break;
                }
            } else {
                installs |= INSTALLING.contains(&word);
                runs |= RUNNING.contains(&word);
            }
        }
        let variables = INDEX_VARIABLES.iter().filter_map(|name| self.variables.get(*name));
        sources.extend(variables.map(|value| (super::flow::kept(&value.text), PackageSource::Index)));
        for (word, source) in sources.into_iter().filter(|_| runs || installs) {
            let Some(address) = address_in(&word) else { continue };
            let source = if is_commit(&address) { PackageSource::Commit } else { source };
            let origin = self.supplied(Supply::Downloaded, &address);
            self.record(Action::Installs(source), &address, origin);
        }
    }
}

/// As in `pip config set global.index-url` or `npm config set @scope:registry`.
fn is_index_setting(word: &str) -> bool {
    !word.starts_with('-') && (word.ends_with("index-url") || word.ends_with("registry"))
}

/// The address in `name @ git+https://…`, `git@host:path` or `github:owner/name`, unless it is local.
fn address_in(word: &str) -> Option<String> {
    let address = if let Some(marks) = word.find("://") {
        let name = word[..marks].trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '+');
        word[name.len()..].to_owned()
    } else if let Some(rest) = word.strip_prefix("git@") {
        format!("git+ssh://{}", rest.replacen(':', "/", 1))
    } else {
        let (forge, path) = word.split_once(':')?;
        let forge = ["github", "gitlab"].into_iter().find(|name| forge.ends_with(name))?;
        format!("git+https://{forge}.com/{path}")
    };
    (paths::host_of(&address).is_some() && !paths::is_loopback(&address)).then_some(address)
}

/// Only git checks what it gets against the id. Any other server may answer to such a name as it likes.
fn is_commit(address: &str) -> bool {
    let id = address.rsplit(['@', '#']).next().unwrap_or_default();
    let marks = address.matches(['@', '#']).count() - usize::from(address.contains("://git@"));
    address.starts_with("git+") && marks == 1 && id.len() == 40 && id.bytes().all(|it| it.is_ascii_hexdigit())
}

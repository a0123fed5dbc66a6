//! Packages that are installed or run from an address, and not from the registry that the user has set.

use super::{Action, Analysis, Data, Supply, paths};

#[rustfmt::skip]
const MANAGERS: &[&str] = &[
    "pip", "pipx", "uv", "poetry", "pdm", "pipenv", "conda", "mamba", "micromamba", "npm", "pnpm", "yarn", "bun",
    "deno", "cargo", "gem",
];
/// Each runs the package that is its first operand.
const RUNNERS: &[&str] = &["npx", "pnpx", "bunx", "uvx"];
/// To these, `owner/name` is a repository on GitHub, and a commit follows `#`. To the others it follows `@`.
const OF_JAVASCRIPT: &[&str] = &["npm", "pnpm", "yarn", "bun", "npx", "pnpx", "bunx"];
const PACKAGE_ENDINGS: &[&str] = &[".git", ".whl", ".zip", ".tgz", ".gz", ".py", ".js", ".ts"];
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
        let is_of_javascript = OF_JAVASCRIPT.contains(&program);
        let (mut installs, mut sources) = (false, Vec::new());
        let (mut follows_option, mut may_have_package) = (false, false);
        let mut words = arguments.iter().map(|word| word.text.as_str()).peekable();
        while let Some(word) = words.next() {
            let (option, attached) = split_option(word);
            let may_be_value =
                std::mem::replace(&mut follows_option, word.starts_with('-') && attached.is_none());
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
                let is_repository =
                    is_of_javascript && (installs || RUNNERS.contains(&program)) && is_owner_and_name(word);
                let package = if is_repository { format!("github:{word}") } else { word.to_owned() };
                if !may_have_package || has_form_of_package(&package) && !is_repository {
                    sources.push((package, PackageSource::Package));
                }
                // The other words are the package's own arguments, unless this one was an option's value.
                if runs && !may_be_value {
                    break;
                }
                may_have_package = runs;
            } else {
                installs |= INSTALLING.contains(&word);
                runs |= RUNNING.contains(&word);
            }
        }
        let variables = INDEX_VARIABLES.iter().filter_map(|name| self.variables.get(*name));
        sources.extend(variables.map(|value| (super::flow::kept(&value.text), PackageSource::Index)));
        for (word, source) in sources.into_iter().filter(|_| runs || installs) {
            let Some(address) = address_in(&word) else { continue };
            let source = if is_commit(&address, if is_of_javascript { '#' } else { '@' }) {
                PackageSource::Commit
            } else {
                source
            };
            let origin = self.supplied(Supply::Downloaded, &address);
            self.record(Action::Installs(source), &address, origin);
        }
    }
}

/// An option and the value that is part of its word, as in `--index=a` and `-ihttps://a`.
fn split_option(word: &str) -> (&str, Option<&str>) {
    let is_short = word.starts_with('-') && !word.starts_with("--") && word.contains("://");
    let parts = word.split_at_checked(2).filter(|_| is_short).or_else(|| word.split_once('='));
    parts.map_or((word, None), |(option, value)| (option, Some(value.trim_start_matches('='))))
}

fn is_owner_and_name(word: &str) -> bool {
    let repository = word.split('#').next().unwrap_or_default();
    let is_part = |part: &str| {
        part.starts_with(char::is_alphanumeric)
            && part.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
    };
    repository.split_once('/').is_some_and(|(owner, name)| is_part(owner) && is_part(name))
}

fn has_form_of_package(word: &str) -> bool {
    word.contains("git+") || word.starts_with("git") || PACKAGE_ENDINGS.iter().any(|it| word.ends_with(it))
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
fn is_commit(address: &str, mark: char) -> bool {
    let id = address.rsplit(mark).next().unwrap_or_default();
    let marks = address.matches(['@', '#', '?']).count() - usize::from(address.contains("://git@"));
    address.starts_with("git+") && marks == 1 && id.len() == 40 && id.bytes().all(|it| it.is_ascii_hexdigit())
}

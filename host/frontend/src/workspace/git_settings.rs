//! The user's own git configuration, as far as it changes what git reports. Nothing that it names is run, and
//! no file of a repository is read here.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::io::Read;
use std::path::{Path, PathBuf};

use gix_config::file::{Metadata, includes, init};
use gix_config::path::interpolate;
use gix_config::{File, Source};
use messages::git::UserSettings;

const MAX_RULES_BYTES: u64 = 1 << 20;
const KEYS: [&str; 7] =
    ["autocrlf", "fileMode", "symlinks", "ignoreCase", "precomposeUnicode", "excludesFile", "attributesFile"];

pub fn of(repository: &Path) -> UserSettings {
    let mut config = Config::load(repository);
    config.doubt_conditions();
    let auto_crlf = config.boolean("autocrlf");
    UserSettings {
        auto_crlf: auto_crlf.or_else(|| Some(config.text("autocrlf")?.eq_ignore_ascii_case("input"))),
        file_mode: config.boolean("fileMode"),
        symlinks: config.boolean("symlinks"),
        ignore_case: config.boolean("ignoreCase"),
        precomposes: config.boolean("precomposeUnicode"),
        ignore: config.rules("excludesFile", "ignore"),
        attributes: config.rules("attributesFile", "attributes"),
        doubts: config.doubts,
    }
}

/// The user's ignore file for each root.
pub fn ignore_files(roots: &BTreeSet<PathBuf>) -> BTreeMap<PathBuf, PathBuf> {
    let file = |root: &PathBuf| Config::load(root).file("excludesFile", "ignore");
    let is_usable = |file: &PathBuf| file.is_absolute() && file.to_str().is_some() && file.is_file();
    roots.iter().filter_map(|root| Some((root.clone(), file(root).filter(is_usable)?))).collect()
}

struct Config<'a> {
    repository: &'a Path,
    home: Option<PathBuf>,
    /// The weakest comes first.
    files: Vec<File>,
    doubts: Vec<String>,
}

impl<'a> Config<'a> {
    fn load(repository: &'a Path) -> Self {
        let home = variable("HOME").or_else(env::home_dir);
        let mut config = Self { repository, home, files: Vec::new(), doubts: Vec::new() };
        for path in config.paths() {
            match config.parse(&path) {
                Ok(file) => config.files.extend(file),
                Err(()) => config.doubts.push(format!(
                    "Your git settings in {} cannot be read, and were left out. `git config --list` says why.",
                    path.display()
                )),
            }
        }
        config
    }

    fn paths(&self) -> Vec<PathBuf> {
        let system = match env::var_os("GIT_CONFIG_SYSTEM") {
            _ if env::var("GIT_CONFIG_NOSYSTEM").is_ok_and(|value| is_true(&value)) => Vec::new(),
            Some(file) => vec![Some(file.into())],
            None if cfg!(windows) => vec![
                variable("ProgramFiles").map(|dir| dir.join("Git/etc/gitconfig")),
                variable("LOCALAPPDATA").map(|dir| dir.join("Programs/Git/etc/gitconfig")),
            ],
            None => vec![Some("/etc/gitconfig".into())],
        };
        let global = match env::var_os("GIT_CONFIG_GLOBAL") {
            Some(file) => vec![Some(file.into())],
            None => {
                vec![self.in_config_dir("config"), self.home.as_ref().map(|home| home.join(".gitconfig"))]
            }
        };
        system.into_iter().chain(global).flatten().collect()
    }

    /// With the files that it includes. There is none where the path is no regular file.
    fn parse(&self, path: &Path) -> Result<Option<File>, ()> {
        if !path.is_absolute() || !path.is_file() {
            return Ok(None);
        }
        let git_dir = self.repository.join(".git");
        let conditions = includes::conditional::Context { git_dir: Some(&git_dir), branch_name: None };
        let includes = includes::Options::follow(self.interpolation(), conditions);
        let options = init::Options { includes, lossy: true, ignore_io_errors: false };
        File::from_paths_metadata([Metadata::from(Source::User).at(path)], options).map_err(drop)
    }

    /// A condition on the branch or the remotes would take the repository's data to decide.
    fn doubt_conditions(&mut self) {
        let sections =
            self.files.iter().flat_map(|file| file.sections_by_name("includeIf").into_iter().flatten());
        let undecided = sections.filter_map(|section| {
            section.header().subsection_name().filter(|condition| !condition.starts_with(b"gitdir"))?;
            let named = self.expand(&section.value("path")?.to_string())?;
            let path = section.meta().path.as_ref()?.parent()?.join(named);
            let file = self.parse(&path).ok()??;
            let key = KEYS.iter().find(|key| file.string_by("core", None, key).is_some())?;
            Some(format!(
                "Your core.{key} in {} was left out, since only `gitdir` conditions of `includeIf` are decided.",
                path.display()
            ))
        });
        self.doubts.extend(Vec::from_iter(undecided));
    }

    fn interpolation(&self) -> interpolate::Context<'_> {
        interpolate::Context { home_dir: self.home.as_deref(), ..Default::default() }
    }

    fn expand(&self, path: &str) -> Option<PathBuf> {
        let path = gix_config::Path::from(path).interpolate(self.interpolation()).ok()?;
        Some(PathBuf::from(&path))
    }

    fn in_config_dir(&self, name: &str) -> Option<PathBuf> {
        let dir = variable("XDG_CONFIG_HOME").or_else(|| Some(self.home.as_ref()?.join(".config")))?;
        Some(dir.join("git").join(name))
    }

    fn text(&self, key: &str) -> Option<String> {
        self.files
            .iter()
            .rev()
            .find_map(|file| file.string_by("core", None, key))
            .map(|text| text.to_string())
    }

    /// `None` also where the value is another word.
    fn boolean(&self, key: &str) -> Option<bool> {
        self.files.iter().rev().find_map(|file| file.boolean_by("core", None, key).transpose())?.ok()
    }

    fn file(&self, key: &str, default: &str) -> Option<PathBuf> {
        self.text(key).map_or_else(|| self.in_config_dir(default), |named| self.expand(&named))
    }

    /// The text of a file of rules. A missing one is empty.
    fn rules(&mut self, key: &str, default: &str) -> String {
        let Some(file) = self.file(key, default) else { return String::new() };
        let mut bytes = Vec::new();
        let is_read = if file.is_relative() {
            // Git would look for it in the repository.
            file.file_name().is_none() || self.repository.join(&file).symlink_metadata().is_err()
        } else {
            let mut read = || std::fs::File::open(&file)?.take(MAX_RULES_BYTES).read_to_end(&mut bytes);
            !file.is_file() || read().is_ok_and(|length| (length as u64) < MAX_RULES_BYTES)
        };
        if !is_read {
            self.doubts.push(format!(
                "Your core.{key}, {}, was left out. It must be a readable file under 1 MB, with an absolute path.",
                file.display()
            ));
            bytes.clear();
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

fn is_true(value: &str) -> bool {
    !["", "0", "false", "no", "off"].iter().any(|word| value.eq_ignore_ascii_case(word))
}

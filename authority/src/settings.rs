//! The user's directories and configuration file.
//!
//! The XDG variables are not read: hosts strip them, so a shell and a host would disagree.

use std::collections::BTreeSet;
use std::path::{self, Path, PathBuf};
use std::{env, fs, io};

use protocol::config::Config;
use protocol::position::without_bom;
use protocol::{Code, Error, RealPath, Result};
use supervisor::RuntimeDir;

const CONFIG_DIR: &str = "GLOVEBOX_CONFIG_DIR";
const DATA_DIR: &str = "GLOVEBOX_DATA_DIR";
const RUNTIME_DIR: &str = "GLOVEBOX_RUNTIME_DIR";
pub const DIRECTORY_VARIABLES: [&str; 3] = [CONFIG_DIR, DATA_DIR, RUNTIME_DIR];

pub fn variable(name: &str) -> Option<PathBuf> {
    path::absolute(env::var_os(name)?).ok()
}

fn user_dir(variable_name: &str, in_home: &str) -> Result<PathBuf> {
    let default = || Some(env::home_dir().filter(|home| home.is_absolute())?.join(in_home));
    variable(variable_name).or_else(default).ok_or_else(|| {
        Code::InvalidConfiguration.because(format!("there is no home directory. Set HOME or {variable_name}"))
    })
}

pub fn config_dir() -> Result<PathBuf> {
    user_dir(CONFIG_DIR, ".config/glovebox")
}

pub fn data_dir() -> Result<PathBuf> {
    user_dir(DATA_DIR, ".local/share/glovebox")
}

/// Where `install` puts providers.
pub fn install_dir() -> Result<PathBuf> {
    Ok(data_dir()?.join("providers"))
}

/// An archive carries its providers beside the binary, and a wheel in its prefix's `share`.
pub fn provider_dirs() -> Vec<PathBuf> {
    let binary = env::current_exe().and_then(|binary| binary.real_path()).unwrap_or_default();
    let dir = binary.parent();
    let prefix = dir.filter(|dir| dir.ends_with("bin") || dir.ends_with("Scripts")).and_then(Path::parent);
    let carried =
        [dir.map(|dir| dir.join("providers")), prefix.map(|dir| dir.join("share/glovebox/providers"))];
    install_dir().into_iter().chain(carried.into_iter().flatten().filter(|dir| dir.is_dir())).collect()
}

pub fn runtime_path() -> PathBuf {
    variable(RUNTIME_DIR).unwrap_or_else(RuntimeDir::default_path)
}

pub fn runtime_dir() -> Result<RuntimeDir> {
    RuntimeDir::open(&runtime_path())
}

fn invalid(file: &Path, cause: impl std::fmt::Display) -> Error {
    Code::InvalidConfiguration.because(format!("{}: {cause}\nCorrect the file, or remove it", file.display()))
}

pub fn config() -> Result<Config> {
    let Ok(file) = config_dir().map(|dir| dir.join("config.toml")) else { return Ok(Config::default()) };
    match fs::read_to_string(&file) {
        Ok(text) => {
            toml::from_str(without_bom(&text)).map_err(|error| invalid(&file, error.to_string().trim_end()))
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Config::default()),
        Err(error) => Err(invalid(&file, error)),
    }
}

/// Each policy file of the user's, with its text.
pub fn policies() -> Result<Vec<(PathBuf, String)>> {
    let entries =
        config_dir().into_iter().flat_map(|dir| dir.join("providers").read_dir()).flatten().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
    files.retain(|file| {
        file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) && file.is_file()
    });
    files.sort();
    let mut names = BTreeSet::new();
    let mut read = |file: &PathBuf| {
        let text = fs::read_to_string(file).map_err(|error| error.to_string())?;
        let policy = policies::users_policy(&text)?;
        lsp::Quirks::parse(policy)?;
        let name = &policy.name;
        if names.insert(name) { Ok(text) } else { Err(format!("another policy is named `{name}` too")) }
    };
    let checked = |file: PathBuf| match read(&file) {
        Ok(text) => Ok((file, text)),
        Err(cause) => Err(invalid(&file, cause)),
    };
    files.into_iter().map(checked).collect()
}

//! What all the projects of one Gradle build share: their places, and the catalogs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use path_clean::clean;

use super::catalog::Catalogs;
use super::script::{self, Token};
use crate::projects::java::{name_of, under};

pub struct Settings {
    pub dir: PathBuf,
    /// By project path, such as `:a:b`.
    projects: BTreeMap<String, PathBuf>,
    pub catalogs: Catalogs,
    /// The scripts that the build's own plugins are written as, by plugin id.
    pub conventions: HashMap<String, PathBuf>,
}

impl Settings {
    pub fn new(dir: &Path, files: &BTreeSet<PathBuf>) -> Self {
        let (catalogs, conventions) = Default::default();
        let mut settings =
            Self { dir: dir.into(), projects: [(":".into(), dir.into())].into(), catalogs, conventions };
        for file in under(dir, files) {
            let Some(parent) = file.parent() else { continue };
            if let Some(name) =
                name_of(file).strip_suffix(".versions.toml").filter(|_| parent == dir.join("gradle"))
            {
                settings.catalogs.add(name, file);
            }
            let is_plugin =
                ["src/main/groovy", "src/main/kotlin"].iter().any(|sources| parent.ends_with(sources));
            if let Some(id) = script_name(file).filter(|_| is_plugin) {
                settings.conventions.insert(id.into(), file.clone());
            }
            if script_name(file) == Some("settings") && parent == dir {
                settings.read(file, files);
            }
        }
        settings
    }

    fn read(&mut self, file: &Path, files: &BTreeSet<PathBuf>) {
        for statement in script::read(file) {
            let texts = Vec::from_iter(statement.texts());
            let has = |word: &str| statement.tokens.iter().any(|token| token.word() == Some(word));
            match (statement.head(), &texts[..]) {
                ("include", paths) => {
                    let place =
                        |path: &str| clean(self.dir.join(path.trim_start_matches(':').replace(':', "/")));
                    self.projects.extend(paths.iter().map(|path| (absolute(path), place(path))));
                }
                ("project", [path, .., place]) if has("projectDir") => {
                    let tops = ["$rootDir/", "${rootDir}/", "$settingsDir/", "${settingsDir}/"];
                    let place = tops.iter().find_map(|top| place.strip_prefix(top)).unwrap_or(place);
                    self.projects.insert(absolute(path), clean(self.dir.join(place)));
                }
                ("from", [place]) if statement.is_in("versionCatalogs") => {
                    let name = statement.blocks.last().and_then(|it| it.last()).and_then(Token::content);
                    let catalog = Some(clean(self.dir.join(place))).filter(|it| files.contains(it));
                    name.zip(catalog).and_then(|(name, catalog)| self.catalogs.add(name, &catalog));
                }
                _ => {}
            }
        }
    }

    pub fn dirs(&self) -> impl Iterator<Item = &PathBuf> {
        self.projects.values()
    }

    /// Adds a project that has a build script. Settings can include one in ways that only running them would show.
    pub fn include(&mut self, dir: &Path) {
        if !self.dirs().any(|known| known == dir) {
            let place = protocol::all_slashed(dir.strip_prefix(&self.dir).unwrap_or(dir));
            self.projects.entry(absolute(&place.replace('/', ":"))).or_insert_with(|| dir.into());
        }
    }

    /// `path` is as in `project(":a:my-b")`, or in `projects.a.myB`.
    pub fn dir_of(&self, path: &str) -> Option<&PathBuf> {
        let plain = |path: &str| {
            path.trim_start_matches(':').replace(['-', '_'], "").replace(':', ".").to_lowercase()
        };
        let by_accessor =
            || self.projects.iter().find(|(known, _)| plain(known) == plain(path)).map(|(_, dir)| dir);
        let by_name = || self.dirs().find(|dir| path.rsplit(':').next() == Some(name_of(dir)));
        self.projects.get(&absolute(path)).or_else(by_accessor).or_else(by_name)
    }
}

fn absolute(path: &str) -> String {
    format!(":{}", path.trim_start_matches(':'))
}

/// The `build` of `build.gradle` and of `build.gradle.kts`.
pub fn script_name(file: &Path) -> Option<&str> {
    let name = name_of(file);
    name.strip_suffix(".kts").unwrap_or(name).strip_suffix(".gradle")
}

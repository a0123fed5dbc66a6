//! One Gradle project, from the statements that apply to it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::LazyLock;

use path_clean::clean;
use regex::{Captures, Regex};

use super::script::{self, Statement, Token, last_part};
use super::settings::Settings;
use crate::projects::java::maven::Poms;
use crate::projects::java::module::{Build, Dependency, Module, Name, Scope, is_generator, is_processor};
use crate::projects::java::{jars_at, name_of, read, versions};

const MAX_VALUE_BYTES: usize = 1024;
/// Of scripts that apply scripts.
const MAX_APPLIED: usize = 64;
const LEVEL_SETTINGS: [&str; 4] = ["sourceCompatibility", "languageVersion", "release", "jvmToolchain"];

/// The repository's scripts, each parsed once.
pub struct Scripts<'a> {
    files: &'a BTreeSet<PathBuf>,
    by_project: BTreeMap<&'a Path, &'a Path>,
    parsed: RefCell<HashMap<PathBuf, Rc<[Statement]>>>,
}

impl<'a> Scripts<'a> {
    pub fn new(files: &'a BTreeSet<PathBuf>, by_project: BTreeMap<&'a Path, &'a Path>) -> Self {
        Self { files, by_project, parsed: RefCell::default() }
    }

    fn statements(&self, file: &Path) -> Rc<[Statement]> {
        self.parsed.borrow_mut().entry(file.into()).or_insert_with(|| script::read(file).into()).clone()
    }
}

pub struct Project<'a> {
    settings: &'a Settings,
    scripts: &'a Scripts<'a>,
    module: Module,
    /// By the last part of their name, since scripts reach one value in many ways.
    variables: HashMap<String, String>,
    /// BOMs and constraints.
    managed: Vec<Dependency>,
    /// What no dependency may bring.
    exclusions: Vec<Name>,
    applied: HashSet<(PathBuf, bool)>,
}

impl<'a> Project<'a> {
    pub fn read(dir: &Path, settings: &'a Settings, scripts: &'a Scripts<'a>) -> Self {
        let (variables, managed, exclusions, applied) = Default::default();
        let module = Module::new(dir, Build::Gradle);
        let mut project = Self { settings, scripts, module, variables, managed, exclusions, applied };
        let lineage =
            Vec::from_iter(dir.ancestors().take_while(|it| *it == dir || it.starts_with(&settings.dir)));
        for &owner in lineage.iter().rev() {
            project.add_properties(&owner.join("gradle.properties"));
            if let Some(file) = scripts.by_project.get(owner) {
                project.apply(file, owner);
            }
        }
        project
    }

    pub fn into_module(mut self, poms: &Poms) -> Module {
        let module = &mut self.module;
        let managed = poms.manage(self.managed, &module.dir, &mut module.missing);
        for dependency in module.dependencies.iter_mut().filter(|it| it.version.is_empty()) {
            dependency.version =
                managed.get(&dependency.name).map(|it| it.version.clone()).unwrap_or_default();
        }
        module.dependencies.iter_mut().for_each(|it| it.exclusions.extend(self.exclusions.iter().cloned()));
        module.managed = managed.into();
        module.name = self.variables.remove("group").map(|group| (group, name_of(&module.dir).into()));
        module.version = self.variables.remove("version").unwrap_or_default();
        self.module
    }

    /// One that git ignores is where people keep their passwords, and the list of files lacks it.
    fn add_properties(&mut self, file: &Path) {
        let text = self.scripts.files.contains(file).then(|| read(file)).flatten().unwrap_or_default();
        for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
            self.variables.insert(last_part(name.trim()).into(), value.trim().into());
        }
    }

    /// `owner` is the project that the script runs for: this one, or one around it.
    fn apply(&mut self, file: &Path, owner: &Path) {
        let is_new =
            self.applied.len() < MAX_APPLIED && self.applied.insert((file.into(), owner == self.module.dir));
        if !is_new || !self.scripts.files.contains(file) {
            return;
        }
        for statement in self.scripts.statements(file).iter() {
            self.add_variables(statement);
            let is_ours = self.is_meant_by(statement, owner);
            let owner = if is_ours { self.module.dir.clone() } else { owner.into() };
            if let Some(place) =
                statement.value_of("from").and_then(Token::text).filter(|_| statement.head() == "apply")
            {
                let place =
                    place.rsplit_once(['}']).map_or(place, |(_, rest)| rest).trim_start_matches("$rootDir");
                for base in [file.parent().unwrap_or(file), &self.settings.dir] {
                    self.apply(&clean(base.join(place.trim_start_matches('/'))), &owner);
                }
            }
            self.add_plugin(statement, is_ours);
            if is_ours && !statement.is_in("buildscript") {
                self.add_setting(statement);
            }
        }
    }

    fn is_meant_by(&self, statement: &Statement, owner: &Path) -> bool {
        let is_own_script = owner == self.module.dir;
        let by_block = statement.blocks.iter().rev().find_map(|opening| match script::head(opening) {
            "allprojects" => Some(true),
            "subprojects" | "configure" => Some(!is_own_script),
            "project" => Some(self.settings.dir_of(opening.get(1)?.text()?) == Some(&self.module.dir)),
            _ => None,
        });
        by_block.unwrap_or(is_own_script)
    }

    fn add_variables(&mut self, statement: &Statement) {
        let set = match &statement.tokens[..] {
            [Token::Word(word), Token::Text(name), value] if last_part(word) == "set" => {
                Some((name.as_str(), value))
            }
            [Token::Word(name), value @ Token::Text(_)] if statement.blocks.is_empty() => {
                Some((name.as_str(), value))
            }
            _ => None,
        };
        let is_declaration = ["def", "val", "var"].contains(&statement.head());
        // There, a pair is a part of one dependency.
        if (statement.is_in("dependencies") && !is_declaration) || last_part(statement.head()) == "exclude" {
            return;
        }
        for (name, value) in statement.pairs().chain(set) {
            if let Some(value) = self.value(value).filter(|value| value.len() <= MAX_VALUE_BYTES) {
                self.variables.insert(last_part(name).into(), value);
            }
        }
    }

    fn value(&self, token: &Token) -> Option<String> {
        static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\$\{([^}]*)\}|\$([A-Za-z_][A-Za-z0-9_.]*)").expect("it is a pattern")
        });
        let named = |name: &str| {
            let in_catalog = self.settings.catalogs.get(name).and_then(<[_]>::first);
            // As in `property("name")`.
            let name = name.split(['"', '\'']).nth(1).unwrap_or(name);
            let value = in_catalog.or_else(|| self.variables.get(last_part(name)));
            value.filter(|value| value.len() <= MAX_VALUE_BYTES).cloned()
        };
        let fill = |found: &Captures| {
            let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
            named(name).unwrap_or_else(|| found[0].into())
        };
        match token {
            Token::Text(text) if text.len() <= MAX_VALUE_BYTES => {
                Some(PLACEHOLDER.replace_all(text, fill).into())
            }
            Token::Word(word) if versions::java_level(last_part(word)).is_some() => {
                Some(word.trim_start_matches("JavaVersion.").into())
            }
            Token::Word(word) => named(word),
            _ => None,
        }
    }

    fn add_plugin(&mut self, statement: &Statement, is_ours: bool) {
        let notation = match (statement.head(), &statement.tokens[..]) {
            ("id", [_, id, rest @ ..]) => {
                let version =
                    rest.get(1).filter(|_| rest[0].word() == Some("version")).and_then(|it| self.value(it));
                id.text().map(|id| format!("{id}:{}", version.unwrap_or_default()))
            }
            ("alias", [_, accessor, ..]) => self.value(accessor),
            ("apply", _) => statement.value_of("plugin").and_then(|id| self.value(id)),
            (id, [_]) if statement.is_in("plugins") => Some(id.into()),
            _ => None,
        };
        let Some(notation) = notation else { return };
        let (id, version) = notation.split_once(':').unwrap_or((&notation, ""));
        // A root project often only states the version, for the others.
        if id == "org.springframework.boot" && !version.is_empty() {
            let bom = coordinates(&format!("{id}:spring-boot-dependencies:{version}"));
            self.managed.extend(bom.map(|bom| Dependency { scope: Some(Scope::Import), ..bom }));
        }
        if !is_ours || statement.tokens.last().and_then(Token::word) == Some("false") {
            return;
        }
        if let Some(file) = self.settings.conventions.get(id) {
            self.apply(file, &self.module.dir.clone());
        } else if id == "io.freefair.lombok" {
            let lombok = coordinates("org.projectlombok:lombok:+");
            self.module.dependencies.extend(lombok.map(|it| Dependency { is_private: true, ..it }));
        } else if id.starts_with("com.android.") {
            self.module.unread.insert("the classes that Android's plugin adds".into());
        } else if is_generator(id) {
            self.module.generators.insert(id.into());
        }
    }

    fn add_setting(&mut self, statement: &Statement) {
        let is_level = |word: &str| word.split('.').any(|part| LEVEL_SETTINGS.contains(&part));
        if is_level(statement.head()) {
            let mut levels =
                statement.tokens[1..].iter().filter_map(|it| versions::java_level(&self.value(it)?));
            self.module.level = self.module.level.max(levels.next());
        } else if statement.head() == "mavenBom" {
            let boms = self.dependencies(statement).into_iter();
            self.managed.extend(boms.map(|bom| Dependency { scope: Some(Scope::Import), ..bom }));
        } else if last_part(statement.head()) == "exclude" {
            self.add_exclusion(statement);
        } else if statement.is_in("dependencies") {
            self.add_dependencies(statement);
        }
    }

    fn add_exclusion(&mut self, statement: &Statement) {
        let parts = ["group", "module"].map(|part| statement.value_of(part).and_then(|it| self.value(it)));
        let exclusions = match self.module.dependencies.last_mut() {
            // Files are excluded with the same word.
            _ if parts.iter().all(Option::is_none) => return,
            Some(last) if statement.is_in("dependencies") => &mut last.exclusions,
            _ => &mut self.exclusions,
        };
        exclusions.push(parts.map(|part| part.unwrap_or("*".into())).into());
    }

    fn add_dependencies(&mut self, statement: &Statement) {
        let configuration = statement.head().to_lowercase();
        if configuration.ends_with("annotationprocessor") {
            let processors = self.dependencies(statement).into_iter().map(|it| it.name).filter(is_processor);
            return self.module.generators.extend(processors.map(|(_, artifact)| artifact));
        }
        let (scope, is_private) = match configuration.as_str() {
            "api" | "compile" | "compileonlyapi" => (Scope::Compile, false),
            "implementation" | "compileonly" | "optional" | "provided" | "providedcompile" | "dependency" => {
                (Scope::Compile, true)
            }
            // Those of tests, and of any further source set.
            other
                if ["implementation", "compileonly", "compile", "api"]
                    .iter()
                    .any(|end| other.ends_with(end)) =>
            {
                (Scope::Test, true)
            }
            _ => return,
        };
        let has = |words: &[&str]| {
            statement.tokens.iter().filter_map(Token::word).any(|word| words.contains(&word))
        };
        if has(&["files", "fileTree"]) {
            let places = statement.texts().filter(|text| !text.contains('*'));
            let places = Vec::from_iter(places.map(|place| clean(self.module.dir.join(place))));
            let jars = Vec::from_iter(places.iter().flat_map(|place| jars_at(place)));
            if jars.is_empty() && has(&["files"]) {
                self.module.unread.insert(format!("a file dependency of {}", name_of(&self.module.dir)));
            }
            return self.module.jars.extend(jars);
        }
        let found = self.dependencies(statement);
        if found.is_empty() {
            self.module.unread.insert(format!("a computed dependency of {}", name_of(&self.module.dir)));
        }
        if has(&["platform", "enforcedPlatform"]) {
            let boms = found.into_iter().filter(|it| it.module.is_none());
            self.managed.extend(boms.map(|bom| Dependency { scope: Some(Scope::Import), ..bom }));
        } else if statement.is_in("constraints") || statement.is_in("dependencyManagement") {
            self.managed.extend(found);
        } else {
            self.module.dependencies.extend(found.into_iter().map(|it| Dependency {
                scope: Some(scope),
                is_private,
                ..it
            }));
        }
    }

    /// Those that a statement names, in any of Gradle's notations.
    fn dependencies(&self, statement: &Statement) -> Vec<Dependency> {
        let field = |name| statement.value_of(name).and_then(|value| self.value(value));
        if let Some(name) = field("group").zip(field("name")) {
            let [version, classifier] = ["version", "classifier"].map(|name| field(name).unwrap_or_default());
            return vec![Dependency { name, version, classifier, ..Dependency::default() }];
        }
        let project = |path: &str| {
            let module = Some(self.settings.dir_of(path)?.clone());
            Some(Dependency { name: ("project".into(), path.into()), module, ..Dependency::default() })
        };
        let (mut found, mut awaits_path) = (Vec::new(), false);
        for token in &statement.tokens[1..] {
            let word = token.word().unwrap_or_default();
            if let Some(path) = word.strip_prefix("projects.") {
                found.extend(project(path));
            } else if word == "project" || word == "rootProject" {
                awaits_path = word == "project";
                found.extend(project(":").filter(|_| !awaits_path));
            } else if awaits_path {
                awaits_path = token.text().is_none();
                found.extend(token.text().and_then(project));
            } else if let Some(notations) = self.settings.catalogs.get(word) {
                found.extend(notations.iter().filter_map(|it| coordinates(it)));
            } else {
                found.extend(self.value(token).and_then(|it| coordinates(&it)));
            }
        }
        found
    }
}

/// `group:artifact:version:classifier@kind`, of which the first two are needed.
fn coordinates(notation: &str) -> Option<Dependency> {
    let (notation, kind) = notation.split_once('@').unwrap_or((notation, ""));
    let mut parts = notation.split(':').map(String::from);
    let name = parts
        .next()
        .zip(parts.next())
        .filter(|(group, artifact)| !group.is_empty() && !artifact.is_empty())?;
    let version = parts.next().unwrap_or_default().trim_end_matches('!').into();
    let classifier = parts.next().unwrap_or_default();
    Some(Dependency { name, version, classifier, kind: kind.into(), ..Dependency::default() })
}

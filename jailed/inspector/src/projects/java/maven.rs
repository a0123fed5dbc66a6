//! Maven's effective model: a POM with its parents, its properties filled in, and its BOMs imported.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use path_clean::clean;

use super::module::{Build, Dependency, Managed, Module, Name, Scope, is_generator, is_processor, label};
use super::pom::Element;
use super::repository::Repository;
use super::{nearness, versions};

/// Of parents, and of BOMs that import BOMs.
const MAX_DEPTH: usize = 32;
const MAX_SUBSTITUTIONS: usize = 32;
const MAX_VALUE_BYTES: usize = 4096;
const LEVEL_SETTINGS: [&str; 4] = ["release", "source", "testRelease", "testSource"];

pub struct Poms<'a> {
    files: &'a BTreeSet<PathBuf>,
    repository: &'a Repository,
    jdk: u32,
    /// The project's own POMs, by their artifact.
    own: HashMap<String, Vec<&'a Path>>,
    written: RefCell<HashMap<PathBuf, Option<Rc<Element>>>>,
    /// One that is being worked out is `None`, which ends a circle of imports.
    models: RefCell<HashMap<PathBuf, Option<Rc<Model>>>>,
    import_depth: Cell<usize>,
}

/// What those who depend on a POM need of it.
#[derive(Default)]
pub struct Model {
    pub has_jar: bool,
    pub dependencies: Vec<Dependency>,
    pub managed: Rc<Managed>,
    /// Parents and BOMs that are nowhere.
    pub missing: BTreeSet<String>,
}

/// A POM and its parents, nearest first.
struct Lineage {
    dir: PathBuf,
    poms: Vec<Rc<Element>>,
    jdk: u32,
    properties: HashMap<String, String>,
    missing_parent: Option<String>,
}

impl<'a> Poms<'a> {
    pub fn new(files: &'a BTreeSet<PathBuf>, repository: &'a Repository, jdk: u32) -> Self {
        let (own, written, models, import_depth) = Default::default();
        let mut poms = Self { files, repository, jdk, own, written, models, import_depth };
        for file in poms.own_files() {
            if let Some(artifact) = poms.written(file).as_ref().and_then(|pom| pom.text_of("artifactId")) {
                poms.own.entry(artifact.into()).or_default().push(file);
            }
        }
        poms
    }

    fn own_files(&self) -> impl Iterator<Item = &'a PathBuf> + use<'a> {
        self.files.iter().filter(|file| file.ends_with("pom.xml"))
    }

    /// Each POM is one, whether or not another lists it, since its sources are the repository's either way.
    pub fn modules(&self) -> Vec<Module> {
        self.own_files().map(|file| self.module(file)).collect()
    }

    fn module(&self, file: &Path) -> Module {
        let mut module = Module::new(file.parent().unwrap_or(file), Build::Maven);
        let Some((lineage, model)) = self.lineage(file).zip(self.model(file)) else {
            module.unread.insert("a pom.xml that is not well-formed".into());
            return module;
        };
        let dir_of =
            |setting| lineage.sections().find_map(|it| it.text_of(setting)).map(|it| lineage.path(it));
        module.main_dirs = dir_of("build/sourceDirectory").map_or(module.main_dirs, |dir| vec![dir]);
        module.test_dirs = dir_of("build/testSourceDirectory").map_or(module.test_dirs, |dir| vec![dir]);
        module.name = Some((lineage.fill("${project.groupId}"), lineage.fill("${project.artifactId}")));
        module.version = lineage.fill("${project.version}");
        module.level = lineage.level();
        module.generators = lineage.generators(&model);
        module.jars = model.dependencies.iter().filter_map(|it| it.system_path.clone()).collect();
        module.dependencies = model.dependencies.clone();
        module.managed = model.managed.clone();
        module.missing = model.missing.clone();
        module
    }

    fn written(&self, file: &Path) -> Option<Rc<Element>> {
        self.written
            .borrow_mut()
            .entry(file.into())
            .or_insert_with(|| Element::read(file).map(Rc::new))
            .clone()
    }

    /// The project's own POM of that name and version, or else a cache's, or else the project's of any version.
    fn locate(&self, name: &Name, version: &str, from: &Path) -> Option<PathBuf> {
        let has = |file: &Path, field, wanted: &str| {
            self.written(file)
                .is_some_and(|pom| pom.inherited(field) == wanted || pom.inherited(field).contains('$'))
        };
        let own = self.own.get(&name.1).into_iter().flatten().filter(|file| has(file, "groupId", &name.0));
        let own = own.max_by_key(|file| (has(file, "version", version), nearness(file, from)));
        let cached = || self.repository.find(name, version, ".pom");
        match own {
            Some(own) if has(own, "version", version) => Some(own.into()),
            Some(own) => Some(cached().filter(|it| !it.is_substitute).map_or(own.into(), |it| it.file)),
            None => cached().map(|it| it.file),
        }
    }

    fn lineage(&self, file: &Path) -> Option<Lineage> {
        let (mut poms, mut place, mut missing_parent) = (vec![self.written(file)?], file.to_path_buf(), None);
        while let Some(parent) = poms.last()?.get("parent").filter(|_| poms.len() < MAX_DEPTH) {
            let field = |name| parent.text_of(name).unwrap_or_default();
            let name = (field("groupId").to_owned(), field("artifactId").to_owned());
            let found = self.locate(&name, field("version"), &place).filter(|found| *found != place);
            let Some((pom, found)) = found.and_then(|found| Some((self.written(&found)?, found))) else {
                missing_parent = Some(label(&name));
                break;
            };
            poms.push(pom);
            place = found;
        }
        Some(Lineage::new(file.parent()?, poms, self.jdk, missing_parent))
    }

    pub fn model(&self, file: &Path) -> Option<Rc<Model>> {
        if let Some(known) = self.models.borrow().get(file) {
            return known.clone();
        }
        self.models.borrow_mut().insert(file.into(), None);
        let model = self.lineage(file).map(|lineage| Rc::new(self.work_out(&lineage)));
        self.models.borrow_mut().insert(file.into(), model.clone());
        model
    }

    fn work_out(&self, lineage: &Lineage) -> Model {
        let mut missing = BTreeSet::from_iter(lineage.missing_parent.clone());
        let managed =
            self.manage(lineage.listed("dependencyManagement/dependencies"), &lineage.dir, &mut missing);
        let mut dependencies = lineage.listed("dependencies");
        for dependency in &mut dependencies {
            let Some(settled) = managed.get(&dependency.name) else { continue };
            if dependency.version.is_empty() {
                dependency.version = settled.version.clone();
            }
            dependency.scope = dependency.scope.or(settled.scope);
            dependency.is_private |= settled.is_private;
            dependency.exclusions.extend(settled.exclusions.iter().cloned());
        }
        let pom = &lineage.poms[0];
        let moved = pom.get("distributionManagement/relocation").map(|new| {
            let field = |name| lineage.fill(new.text_of(name).unwrap_or(pom.inherited(name)));
            Dependency {
                name: (field("groupId"), field("artifactId")),
                version: field("version"),
                ..Default::default()
            }
        });
        let has_jar = moved.is_none() && pom.text_of("packaging") != Some("pom");
        dependencies.extend(moved);
        Model { has_jar, dependencies, managed: managed.into(), missing }
    }

    /// The entries themselves outrank those of any BOM among them, and an earlier BOM a later one.
    pub fn manage(&self, entries: Vec<Dependency>, from: &Path, missing: &mut BTreeSet<String>) -> Managed {
        let (boms, plain): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|it| it.scope == Some(Scope::Import));
        let mut managed = Managed::new();
        let (variants, usual): (Vec<_>, Vec<_>) =
            plain.into_iter().partition(|it| !it.classifier.is_empty() || it.kind == "test-jar");
        // A variant, such as a library's tests, says nothing of the library but its version.
        let variants = variants.into_iter().map(|it| Dependency {
            name: it.name,
            version: it.version,
            ..Default::default()
        });
        for entry in usual.into_iter().chain(variants) {
            managed.entry(entry.name.clone()).or_insert_with(|| entry.into());
        }
        let depth = self.import_depth.replace(self.import_depth.get() + 1);
        for bom in boms.iter().filter(|_| depth < MAX_DEPTH) {
            let Some(model) = self.locate(&bom.name, &bom.version, from).and_then(|it| self.model(&it))
            else {
                missing.insert(label(&bom.name));
                continue;
            };
            for (name, entry) in model.managed.iter() {
                managed.entry(name.clone()).or_insert_with(|| entry.clone());
            }
        }
        self.import_depth.set(depth);
        managed
    }
}

impl Lineage {
    fn new(dir: &Path, poms: Vec<Rc<Element>>, jdk: u32, missing_parent: Option<String>) -> Self {
        let mut properties = HashMap::new();
        for name in ["groupId", "artifactId", "version"] {
            let of_parent = poms[0].get("parent").and_then(|parent| parent.text_of(name)).unwrap_or_default();
            for prefix in ["project", "pom"] {
                properties.insert(format!("{prefix}.{name}"), poms[0].inherited(name).to_owned());
            }
            for prefix in ["project.parent", "parent"] {
                properties.insert(format!("{prefix}.{name}"), of_parent.to_owned());
            }
        }
        let base = dir.to_string_lossy();
        properties.extend(["basedir", "project.basedir"].map(|name| (name.into(), base.to_string())));
        properties.insert("project.build.directory".into(), format!("{base}/target"));
        for property in poms.iter().flat_map(|pom| pom.sections(jdk)).flat_map(|it| it.list("properties")) {
            properties.entry(property.name.clone()).or_insert_with(|| property.text.clone());
        }
        Self { dir: dir.into(), poms, jdk, properties, missing_parent }
    }

    fn sections(&self) -> impl Iterator<Item = &Element> {
        self.poms.iter().flat_map(|pom| pom.sections(self.jdk))
    }

    /// A property that has no value stays as it is written.
    fn fill(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for _ in 0..MAX_SUBSTITUTIONS {
            let filled = text.split_once("${").and_then(|(before, rest)| {
                let (name, after) = rest.split_once('}')?;
                let value =
                    self.properties.get(name).filter(|it| it.len() + text.len() <= MAX_VALUE_BYTES)?;
                Some(format!("{before}{value}{after}"))
            });
            let Some(filled) = filled else { break };
            text = filled;
        }
        text
    }

    fn path(&self, text: &str) -> PathBuf {
        clean(self.dir.join(self.fill(text).replace('\\', "/")))
    }

    /// Of two entries for the same file, the nearer is kept.
    fn listed(&self, section: &str) -> Vec<Dependency> {
        let mut seen = HashSet::new();
        let all = self.sections().flat_map(|it| it.list(section)).map(|it| self.dependency(it));
        all.filter(|it| seen.insert((it.name.clone(), it.classifier.clone(), it.kind.clone()))).collect()
    }

    fn dependency(&self, element: &Element) -> Dependency {
        let field_of = |element: &Element, name| self.fill(element.text_of(name).unwrap_or_default());
        let name_of = |element: &Element| (field_of(element, "groupId"), field_of(element, "artifactId"));
        let scope = field_of(element, "scope");
        Dependency {
            name: name_of(element),
            version: field_of(element, "version"),
            classifier: field_of(element, "classifier"),
            kind: field_of(element, "type"),
            scope: match scope.as_str() {
                "" => None,
                "test" => Some(Scope::Test),
                "runtime" => Some(Scope::Runtime),
                "import" => Some(Scope::Import),
                _ => Some(Scope::Compile),
            },
            is_private: field_of(element, "optional") == "true" || ["provided", "system"].contains(&&*scope),
            exclusions: element.list("exclusions").iter().map(name_of).collect(),
            module: None,
            system_path: element.text_of("systemPath").map(|path| self.path(path)),
        }
    }

    /// The compiler's settings: those of the plugin, and of each of its executions.
    fn compiler_settings(&self) -> impl Iterator<Item = &Element> {
        let lists = self
            .sections()
            .flat_map(|it| [it.list("build/plugins"), it.list("build/pluginManagement/plugins")]);
        let plugins = lists.flatten().filter(|it| it.text_of("artifactId") == Some("maven-compiler-plugin"));
        plugins
            .flat_map(|it| it.list("executions").iter().chain([it]))
            .filter_map(|it| it.get("configuration"))
    }

    fn level(&self) -> Option<u32> {
        let configured =
            self.compiler_settings().flat_map(|it| LEVEL_SETTINGS.map(|name| it.text_of(name))).flatten();
        let properties = LEVEL_SETTINGS.map(|name| format!("${{maven.compiler.{name}}}"));
        let levels = configured.chain(properties.iter().map(String::as_str));
        // Spring Boot's parent passes this one on, and may not be at hand.
        let usual = || versions::java_level(&self.fill("${java.version}"));
        levels.filter_map(|text| versions::java_level(&self.fill(text))).max().or_else(usual)
    }

    fn generators(&self, model: &Model) -> BTreeSet<String> {
        let plugins = self.sections().flat_map(|it| it.list("build/plugins"));
        let plugins = plugins.filter_map(|it| it.text_of("artifactId")).filter(|name| is_generator(name));
        let paths = self.compiler_settings().flat_map(|it| it.list("annotationProcessorPaths"));
        let libraries = paths.map(|it| self.dependency(it)).chain(model.dependencies.iter().cloned());
        let processors = libraries.map(|it| it.name).filter(is_processor).map(|(_, artifact)| artifact);
        plugins.map(String::from).chain(processors).collect()
    }
}

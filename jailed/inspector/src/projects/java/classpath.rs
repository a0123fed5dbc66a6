//! Follows a module's dependencies through the other modules and the caches.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::maven::Poms;
use super::module::{Build, Dependency, Module, Name, Scope, label};
use super::repository::Repository;
use super::{is_readable, name_of, nearness, versions};

/// Each raises some versions to the highest that is asked for. Real graphs settle in two or three.
const MAX_GRADLE_ROUNDS: usize = 8;

#[derive(Default)]
pub struct Classpath {
    /// In order, each with whether only tests see it.
    pub entries: Vec<(Entry, bool)>,
    pub missing: BTreeSet<String>,
    /// Libraries of which another version stands in.
    pub substituted: BTreeSet<String>,
    pub has_lombok: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Entry {
    /// By its index.
    Module(usize),
    Jar {
        file: PathBuf,
        sources: Option<PathBuf>,
    },
}

pub struct Resolver<'a> {
    modules: &'a [Module],
    poms: &'a Poms<'a>,
    repository: &'a Repository,
    by_name: HashMap<&'a Name, Vec<usize>>,
    by_dir: HashMap<&'a Path, usize>,
}

/// One pass over a module's graph, nearest dependency first.
struct Walk<'a> {
    resolver: &'a Resolver<'a>,
    module: &'a Module,
    /// For Gradle, the highest version of each library that an earlier pass met.
    highest: &'a mut HashMap<Name, String>,
    has_raised: bool,
    added: HashSet<Entry>,
    found: Classpath,
}

impl<'a> Resolver<'a> {
    pub fn new(modules: &'a [Module], poms: &'a Poms<'a>, repository: &'a Repository) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for (index, module) in modules.iter().enumerate() {
            module.name.iter().for_each(|name| by_name.entry(name).or_default().push(index));
        }
        let by_dir =
            modules.iter().enumerate().map(|(index, module)| (module.dir.as_path(), index)).collect();
        Self { modules, poms, repository, by_name, by_dir }
    }

    pub fn classpath(&self, index: usize) -> Classpath {
        let (module, mut highest, mut rounds) = (&self.modules[index], HashMap::new(), 0);
        loop {
            let found = Classpath { missing: module.missing.clone(), ..Classpath::default() };
            let added = [Entry::Module(index)].into();
            let mut walk =
                Walk { resolver: self, module, highest: &mut highest, has_raised: false, added, found };
            walk.add_named_jars();
            walk.follow(false);
            walk.follow(true);
            rounds += 1;
            if !walk.has_raised || rounds == MAX_GRADLE_ROUNDS {
                return walk.found;
            }
        }
    }

    /// The module that a dependency means, unless it asks for another release and a cache has that.
    fn module_for(&self, dependency: &Dependency, from: &Path) -> Option<usize> {
        if let Some(dir) = &dependency.module {
            return self.by_dir.get(dir.as_path()).copied();
        }
        let fits = |index: usize| versions::fits(&dependency.version, &self.modules[index].version);
        let named = self.by_name.get(&dependency.name)?.iter().copied();
        let best = named.max_by_key(|&index| (fits(index), nearness(&self.modules[index].dir, from)))?;
        let is_released = || self.repository.file(&dependency.name, &dependency.version, ".jar").is_some();
        (fits(best) || !is_released()).then_some(best)
    }
}

impl Walk<'_> {
    fn add(&mut self, entry: Entry, is_for_tests: bool) {
        if self.added.insert(entry.clone()) {
            self.found.entries.push((entry, is_for_tests));
        }
    }

    fn add_named_jars(&mut self) {
        for file in &self.module.jars {
            self.found.has_lombok |= name_of(file).starts_with("lombok");
            match is_readable(file) {
                true => self.add(Entry::Jar { file: file.clone(), sources: None }, false),
                false => _ = self.found.missing.insert(name_of(file).into()),
            }
        }
    }

    fn follow(&mut self, is_for_tests: bool) {
        let takes_runtime = is_for_tests && self.module.build == Build::Maven;
        let is_seen = |dependency: &Dependency, is_direct: bool| match dependency.scope {
            _ if dependency.system_path.is_some() || (dependency.is_private && !is_direct) => false,
            None | Some(Scope::Compile) => true,
            Some(Scope::Runtime) => takes_runtime,
            Some(Scope::Test) => is_for_tests && is_direct,
            Some(Scope::Import) => false,
        };
        let direct = self.module.dependencies.iter().filter(|it| is_seen(it, true));
        let mut pending = VecDeque::from_iter(direct.map(|it| (it.clone(), Rc::<[Name]>::from([]))));
        let mut followed = HashSet::new();
        while let Some((mut dependency, excluded)) = pending.pop_front() {
            self.raise(&mut dependency);
            if !followed.insert((dependency.name.clone(), ending(&dependency), dependency.module.clone())) {
                continue;
            }
            self.found.has_lombok |= dependency.name.0 == "org.projectlombok";
            let excluded = match dependency.exclusions.is_empty() {
                true => excluded,
                false => excluded.iter().chain(&dependency.exclusions).cloned().collect(),
            };
            for mut next in self.take(&dependency, is_for_tests) {
                let is_match = |pattern: &str, part: &str| pattern == "*" || pattern == part;
                let (group, artifact) = &next.name;
                if !is_seen(&next, false)
                    || excluded.iter().any(|it| is_match(&it.0, group) && is_match(&it.1, artifact))
                {
                    continue;
                }
                if let Some(settled) = self.module.managed.get(&next.name).filter(|it| !it.version.is_empty())
                {
                    next.version = settled.version.clone();
                    next.exclusions.extend(settled.exclusions.iter().cloned());
                }
                next.scope = dependency.scope.filter(|scope| *scope == Scope::Runtime).or(next.scope);
                pending.push_back((next, excluded.clone()));
            }
        }
    }

    /// Where Maven takes the nearest version, Gradle takes the highest.
    fn raise(&mut self, dependency: &mut Dependency) {
        if self.module.build != Build::Gradle || dependency.module.is_some() {
            return;
        }
        let highest =
            self.highest.entry(dependency.name.clone()).or_insert_with(|| dependency.version.clone());
        if versions::compare(&dependency.version, highest).is_gt() {
            (*highest, self.has_raised) = (dependency.version.clone(), true);
        }
        dependency.version = highest.clone();
    }

    /// Adds a dependency, and returns those that it has in turn.
    fn take(&mut self, dependency: &Dependency, is_for_tests: bool) -> Vec<Dependency> {
        let Resolver { modules, poms, repository, .. } = self.resolver;
        if let Some(index) = self.resolver.module_for(dependency, &self.module.dir) {
            self.add(Entry::Module(index), is_for_tests);
            return modules[index].dependencies.clone();
        }
        let Dependency { name, version, .. } = dependency;
        let exact = repository.file(name, version, ".pom").and_then(|file| poms.model(&file));
        let needs_jar = ["", "jar", "test-jar", "bundle", "ejb", "aar"].contains(&dependency.kind.as_str())
            && (!dependency.classifier.is_empty() || exact.as_ref().is_none_or(|model| model.has_jar));
        let jar =
            repository.find(name, version, &ending(dependency)).filter(|it| needs_jar || !it.is_substitute);
        let pom = repository.find(name, jar.as_ref().map_or(version, |jar| &jar.version), ".pom");
        let model = pom.and_then(|pom| poms.model(&pom.file));
        // Little is compiled against these, and a build that ran no tests has not downloaded them.
        let matters = dependency.scope != Some(Scope::Runtime);
        match jar {
            Some(jar) => {
                self.found.substituted.extend((matters && jar.is_substitute).then(|| label(name)));
                let sources = repository.file(name, &jar.version, "-sources.jar");
                self.add(Entry::Jar { file: jar.file, sources }, is_for_tests);
            }
            None if matters && model.as_ref().is_none_or(|model| needs_jar && model.has_jar) => {
                self.found.missing.insert(label(name));
            }
            None => {}
        }
        model.map(|model| model.dependencies.clone()).unwrap_or_default()
    }
}

fn ending(dependency: &Dependency) -> String {
    match (dependency.classifier.as_str(), dependency.kind.as_str()) {
        ("", "test-jar") => "-tests.jar".into(),
        ("", _) => ".jar".into(),
        (classifier, _) => format!("-{classifier}.jar"),
    }
}

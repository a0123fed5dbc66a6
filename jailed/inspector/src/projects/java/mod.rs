//! JDT LS would run Maven or Gradle to learn a project's structure. So their files are read here as data, and the
//! server gets an Eclipse project for each module in its scratch directory, with links to the real sources.

mod classpath;
mod eclipse;
mod gaps;
mod gradle;
mod maven;
mod module;
mod pom;
mod repository;
mod sources;
#[cfg(test)]
mod tests;
mod versions;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use languages::disk;
use protocol::inspector::Description;
use protocol::uri;
use serde_json::{Value, json};

use self::classpath::Resolver;
use self::maven::Poms;
use self::module::{Build, Module};
use self::repository::Repository;
use super::files_of;
use crate::walk::{self, Wanted};

const MAX_BUILD_FILE_BYTES: u64 = 4 << 20;
/// The oldest JDK that the server runs on.
const OLDEST_JDK: u32 = 21;
/// A new file of one of these names can change the description.
#[rustfmt::skip]
const BUILD_FILES: [&str; 7] = [
    "pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", "gradle.properties",
    "libs.versions.toml",
];

pub fn describe(project: &Path, variables: &Value) -> Description {
    let files = BTreeSet::from_iter(files_of(project));
    let jdk = jdk_version(variables).unwrap_or(OLDEST_JDK);
    let repository = Repository::new(variables);
    let poms = Poms::new(&files, &repository, jdk);

    let mut modules = poms.modules();
    let maven_dirs = BTreeSet::from_iter(modules.iter().map(|module| module.dir.clone()));
    modules.extend(gradle::modules(&files, &poms, &maven_dirs));
    if !modules.iter().any(|module| module.dir == project) {
        modules.push(Module::new(project, Build::None));
    }
    for module in modules.iter_mut().filter(|module| module.build == Build::None) {
        let in_usual_places = ["lib", "libs"].iter().flat_map(|dir| jars_at(&module.dir.join(dir)));
        module.jars = in_usual_places.chain(listed_jars(&module.dir, &files)).collect();
    }
    let units = sources::units(project, &modules, &files);
    let resolver = Resolver::new(&modules, &poms, &repository);
    let classpaths = Vec::from_iter((0..modules.len()).map(|index| resolver.classpath(index)));

    let workspace = Path::new(variables["scratch"].as_str().unwrap_or_default()).join("projects");
    let (mut caveats, advice) = gaps::of(project, &modules, &units, &classpaths, &files);
    if let Err(error) = eclipse::write(&workspace, &modules, &units, &classpaths, jdk) {
        caveats.insert(0, format!("The Java project could not be set up in the scratch directory: {error}."));
    }
    let source_dirs = BTreeSet::from_iter(units.iter().flat_map(|unit| &unit.roots).map(|it| it.dir.clone()));
    let jars = modules.iter().flat_map(|module| &module.jars);
    let inputs = files.iter().filter(|file| is_build_input(file)).chain(jars).cloned();
    Description {
        variables: json!({"projects": uri::from_path(&workspace)}),
        caveats,
        files: inputs.chain(source_dirs.iter().cloned()).collect(),
        names: BUILD_FILES.into_iter().map(PathBuf::from).collect(),
        source_dirs: Some(source_dirs),
        advice: json!(advice),
        ..Description::default()
    }
}

fn is_build_input(file: &Path) -> bool {
    BUILD_FILES.iter().any(|name| file.ends_with(name))
        || [".gradle", ".gradle.kts", ".versions.toml"].iter().any(|end| name_of(file).ends_with(end))
}

fn jdk_version(variables: &Value) -> Option<u32> {
    let release = read(&Path::new(variables["jdk"].as_str()?).join("release"))?;
    versions::java_level(release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?)
}

fn read(file: &Path) -> Option<String> {
    let (bytes, _) = disk::read(file, MAX_BUILD_FILE_BYTES).ok()?;
    // Older POMs spell their authors' names in Latin-1, and nothing that is wanted here is outside ASCII.
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|own| own == extension)
}

fn under<'a>(dir: &'a Path, files: &'a BTreeSet<PathBuf>) -> impl Iterator<Item = &'a PathBuf> {
    files.range(dir.to_path_buf()..).take_while(move |file| file.starts_with(dir))
}

/// The libraries that are checked in. A wrapper's jar and a test's data are none.
fn listed_jars(dir: &Path, files: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let is_library = |file: &&PathBuf| {
        let mut steps = file.strip_prefix(dir).unwrap_or(file).iter();
        has_extension(file, "jar") && !steps.any(|step| step == "wrapper" || step == "resources")
    };
    under(dir, files).filter(is_library).cloned().collect()
}

/// Ignored files too: most Java projects ignore `*.jar`, even those that check some in.
fn all_files_under(dir: &Path) -> Vec<PathBuf> {
    walk::walk(dir, Wanted::EvenIgnored, &[], &Default::default()).sources
}

/// `place` is a jar, or a directory of them.
fn jars_at(place: &Path) -> Vec<PathBuf> {
    let files = if place.is_dir() { all_files_under(place) } else { vec![place.into()] };
    files.into_iter().filter(|file| has_extension(file, "jar")).collect()
}

/// Whether the jail lets it be read. To ask whether it exists would tell a repository what lies outside.
fn is_readable(file: &Path) -> bool {
    disk::open(file).is_ok()
}

/// How many leading steps two paths share.
fn nearness(a: &Path, b: &Path) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

//! What a build file says of one module, whichever tool it is written for.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Build {
    Maven,
    Gradle,
    None,
}

/// A group and an artifact.
pub type Name = (String, String);
/// What a project or a BOM settles for a dependency, wherever that turns up.
pub type Managed = HashMap<Name, Rc<Dependency>>;

pub struct Module {
    pub dir: PathBuf,
    pub build: Build,
    /// What other modules know it by.
    pub name: Option<Name>,
    pub version: String,
    pub main_dirs: Vec<PathBuf>,
    pub test_dirs: Vec<PathBuf>,
    /// The newest version of the language that any of its sources is compiled as.
    pub level: Option<u32>,
    pub dependencies: Vec<Dependency>,
    pub managed: Rc<Managed>,
    /// Libraries that are named by their path.
    pub jars: Vec<PathBuf>,
    /// The plugins and annotation processors that would write sources.
    pub generators: BTreeSet<String>,
    /// Parents and BOMs that are in no cache.
    pub missing: BTreeSet<String>,
    /// What only the build tool could make sense of.
    pub unread: BTreeSet<String>,
}

impl Module {
    pub fn new(dir: &Path, build: Build) -> Self {
        Self {
            dir: dir.into(),
            build,
            name: None,
            version: String::new(),
            main_dirs: vec![dir.join("src/main/java")],
            test_dirs: vec![dir.join("src/test/java")],
            level: None,
            dependencies: Vec::new(),
            managed: Rc::default(),
            jars: Vec::new(),
            generators: BTreeSet::new(),
            missing: BTreeSet::new(),
            unread: BTreeSet::new(),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Dependency {
    pub name: Name,
    /// Empty if none is given, as are the next two.
    pub version: String,
    pub classifier: String,
    /// Maven's `type`.
    pub kind: String,
    pub scope: Option<Scope>,
    /// Those who depend on the module do not get it.
    pub is_private: bool,
    /// Either part may be `*`.
    pub exclusions: Vec<Name>,
    /// The directory of the module that it names by place, as Gradle does.
    pub module: Option<PathBuf>,
    pub system_path: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Compile,
    /// Maven compiles tests against it, and nothing else.
    Runtime,
    Test,
    /// A BOM.
    Import,
}

pub fn label((group, artifact): &Name) -> String {
    format!("{group}:{artifact}")
}

/// Whether a plugin is, by its name, one that writes Java sources.
pub fn is_generator(name: &str) -> bool {
    #[rustfmt::skip]
    const SIGNS: [&str; 16] = [
        "antlr", "avro", "codegen", "generator", "javacc", "jaxb2", "jaxws", "jflex", "jooq", "jsonschema2pojo",
        "modello", "protobuf", "protoc", "thrift", "wsdl", "xjc",
    ];
    SIGNS.iter().any(|sign| name.contains(sign))
}

/// Whether a library is one of the annotation processors whose classes code commonly names.
pub fn is_processor((group, artifact): &Name) -> bool {
    const ARTIFACTS: [&str; 6] = [
        "auto-value",
        "auto-factory",
        "dagger-compiler",
        "querydsl-apt",
        "hibernate-jpamodelgen",
        "hibernate-processor",
    ];
    ARTIFACTS.contains(&artifact.as_str()) || (group == "org.immutables" && artifact == "value")
}

//! Names what the server cannot know without a build, and tells which of its errors may follow from that.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use messages::advice::{Advice, AdviceByDir};

use super::classpath::{Classpath, Entry};
use super::has_extension;
use super::module::{Build, Module};
use super::sources::{MODULE_DECLARATION, Unit};

const MAX_NAMES: usize = 3;
const DOWNLOAD: &str = "Build the project once, if you trust it, then run `glovebox daemon stop`";

const NOT_ON_CLASS_PATH: &str = "32";
// The other codes are the constants of Eclipse's `IProblem`.
const IMPORT_NOT_FOUND: &str = "268435846";
/// An import, a type, an inherited type, or a type in a signature is unknown.
const UNKNOWN_TYPES: [&str; 10] = [
    IMPORT_NOT_FOUND,
    "16777218",  // UndefinedType
    "16777540",  // IsClassPathCorrect
    "16777563",  // IsClassPathCorrectWithReferencingType
    "16777543",  // HierarchyHasProblems
    "67108984",  // MissingTypeInMethod
    "134217857", // MissingTypeInConstructor
    "67109135",  // MissingTypeInLambda
    "570425394", // UndefinedName
    "33554515",  // UnresolvedVariable
];
/// What an unknown type or static import causes in the rest of its file.
const CONSEQUENCES: [&str; 8] = [
    "67108964",  // UndefinedMethod
    "67108979",  // ParameterMismatch
    "33554502",  // UndefinedField
    "134217858", // UndefinedConstructor
    "67109498",  // MethodMustOverrideOrImplement
    "67109264",  // AbstractMethodMustBeImplemented
    "553648781", // TargetTypeNotAFunctionalInterface
    "16777742",  // TypeArgumentMismatch
];
/// Parts of the errors about what Lombok would have added.
#[rustfmt::skip]
const LOMBOK_WORDS: [&str; 14] = [
    "The method get", "The method set", "The method is", "The method with", "uilder() is undefined",
    "Builder cannot be resolved", "log cannot be resolved", "The constructor ", "Implicit super constructor",
    "blank final field", "does not define get", "does not define set", "does not define is", " to val",
];

/// The caveats, and the advice on diagnostics.
pub fn of(
    project: &Path,
    modules: &[Module],
    units: &[Unit],
    classpaths: &[Classpath],
    files: &BTreeSet<PathBuf>,
) -> (Vec<String>, AdviceByDir) {
    let foreign = foreign_sources(modules, files);
    let own = |index: usize| {
        let (module, classpath) = (&modules[index], &classpaths[index]);
        let was_built = units[index].roots.iter().any(|root| root.is_generated);
        Lacks {
            missing: classpath.missing.clone(),
            substituted: classpath.substituted.clone(),
            ungenerated: if was_built { BTreeSet::new() } else { module.generators.clone() },
            unread: module.unread.clone(),
            foreign: foreign.get(&index).cloned().unwrap_or_default(),
            has_lombok: classpath.has_lombok,
        }
    };
    let own = Vec::from_iter((0..modules.len()).map(own));
    let (mut all, mut advice) = (Lacks::default(), AdviceByDir::new());
    for unit in units.iter().filter(|unit| !unit.roots.is_empty()) {
        let mut lacks = own[unit.module].clone();
        for (entry, _) in &classpaths[unit.module].entries {
            if let Entry::Module(other) = entry {
                lacks.inherit(&own[*other]);
            }
        }
        let for_unit = lacks.advice(modules[unit.module].build, unit);
        advice.extend(unit.roots.iter().map(|root| (root.dir.clone(), for_unit.clone())));
        all.inherit(&lacks);
        all.missing.extend(lacks.missing);
        all.substituted.extend(lacks.substituted);
    }
    for file in files.iter().filter(|file| file.ends_with(MODULE_DECLARATION)) {
        let shown = protocol::slashed(file.strip_prefix(project).unwrap_or(file));
        let gap =
            Advice::Gap(format!("Only syntax was checked in {shown}: modules are read as one class path."));
        advice.insert(file.clone(), vec![gap, Advice::Drop { codes: vec![NOT_ON_CLASS_PATH.into()] }]);
    }
    let outside =
        "A file that lies in no source folder of the project was checked without the project's classes.";
    advice.entry(project.into()).or_insert_with(|| vec![Advice::Gap(outside.into())]);
    (all.caveats(), advice)
}

#[derive(Clone, Default)]
struct Lacks {
    missing: BTreeSet<String>,
    substituted: BTreeSet<String>,
    /// Generators that have left no output.
    ungenerated: BTreeSet<String>,
    unread: BTreeSet<String>,
    /// Other languages that the module is written in.
    foreign: BTreeSet<String>,
    has_lombok: bool,
}

impl Lacks {
    /// Takes on the gaps in another module's classes.
    fn inherit(&mut self, other: &Self) {
        self.ungenerated.extend(other.ungenerated.iter().cloned());
        self.unread.extend(other.unread.iter().cloned());
        self.foreign.extend(other.foreign.iter().cloned());
        self.has_lombok |= other.has_lombok;
    }

    fn caveats(&self) -> Vec<String> {
        let lombok = "Lombok does not run, so the members that it generates are unknown.";
        let caveats = [
            some_of(&self.missing).map(|it| format!("Libraries are missing: {it}. {DOWNLOAD}.")),
            some_of(&self.substituted).map(|it| format!("Another version stands in for {it}. {DOWNLOAD}.")),
            some_of(&self.ungenerated)
                .map(|it| format!("Generated sources are missing, of {it}. {DOWNLOAD}.")),
            some_of(&self.unread)
                .map(|it| format!("No build runs, and this could not be read as data: {it}.")),
            some_of(&self.foreign)
                .map(|it| format!("Classes that are written in {it} are unknown to the Java server.")),
            self.has_lombok.then(|| lombok.into()),
        ];
        caveats.into_iter().flatten().collect()
    }

    fn advice(&self, build: Build, unit: &Unit) -> Vec<Advice> {
        let strings = |texts: &[&str]| Vec::from_iter(texts.iter().map(|text| text.to_string()));
        let causes = [
            (&self.missing, "missing libraries"),
            (&self.ungenerated, "missing generated sources"),
            (&self.unread, "what the build files do not say as data"),
            (&self.foreign, "classes in other languages"),
        ];
        let causes =
            Vec::from_iter(causes.iter().filter(|(names, _)| !names.is_empty()).map(|(_, cause)| *cause));
        let fold = |codes, words, consequences, cause: String| Advice::Fold {
            codes: strings(codes),
            words: strings(words),
            consequences: strings(consequences),
            cause,
        };
        let blame = |codes, words, cause: &str| Advice::Blame {
            codes: strings(codes),
            words: strings(words),
            cause: cause.into(),
        };
        let unknown = [&UNKNOWN_TYPES[..], &CONSEQUENCES].concat();
        let advice = [
            self.has_lombok.then(|| fold(&[], &LOMBOK_WORDS, &[], "members that Lombok generates".into())),
            (!causes.is_empty()).then(|| fold(&UNKNOWN_TYPES, &[], &CONSEQUENCES, causes.join(" or "))),
            (!self.substituted.is_empty()).then(|| blame(&unknown, &[], "another version of a library.")),
            (unit.roots.iter().any(|root| root.is_generated))
                .then(|| blame(&UNKNOWN_TYPES, &[], "generated sources that are as old as the last build.")),
            (build != Build::Maven)
                .then(|| blame(&[IMPORT_NOT_FOUND], &[], "a library that no build file names as data.")),
            Some(blame(&[], &["unnamed module"], "reading modules as one class path.")),
        ];
        advice.into_iter().flatten().collect()
    }
}

/// By module, the other languages whose classes Java can use.
fn foreign_sources(modules: &[Module], files: &BTreeSet<PathBuf>) -> HashMap<usize, BTreeSet<String>> {
    let by_sources: HashMap<_, _> =
        modules.iter().enumerate().map(|(index, it)| (it.dir.join("src"), index)).collect();
    let mut found: HashMap<_, BTreeSet<_>> = HashMap::new();
    for (extension, language) in [("kt", "Kotlin"), ("scala", "Scala"), ("groovy", "Groovy")] {
        for file in files.iter().filter(|file| has_extension(file, extension)) {
            if let Some(&module) = file.ancestors().find_map(|dir| by_sources.get(dir)) {
                found.entry(module).or_default().insert(language.to_owned());
            }
        }
    }
    found
}

/// A library's name is long, and a caveat is cut off after a few lines.
fn some_of(names: &BTreeSet<String>) -> Option<String> {
    (!names.is_empty()).then(|| crate::projects::first_of(MAX_NAMES, names))
}

//! Writes an Eclipse project for each unit. None has a builder, so nothing is compiled to disk or processed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::classpath::{Classpath, Entry};
use super::module::Module;
use super::sources::{MODULE_DECLARATION, Unit};
use super::under;

/// The server's compiler knows no older version of the language.
const OLDEST_LEVEL: u32 = 8;
const SETTINGS: [(&str, &str); 10] = [
    ("compiler.processAnnotations", "disabled"),
    // Tests may depend on a module that depends on theirs.
    ("circularClasspath", "warning"),
    ("incompleteClasspath", "warning"),
    // javac accepts a jar that repeats a package of the JDK, and the use of `sun.misc`.
    ("compiler.ignoreUnnamedModuleForSplitPackage", "enabled"),
    ("compiler.problem.forbiddenReference", "ignore"),
    // By default, errors past the hundredth are dropped without a word.
    ("compiler.maxProblemPerUnit", "2000"),
    ("compiler.doc.comment.support", "enabled"),
    ("compiler.problem.missingSerialVersion", "ignore"),
    // A comment with TODO in it is no diagnostic.
    ("compiler.taskTags", ""),
    ("compiler.taskPriorities", ""),
];

pub fn write(
    workspace: &Path,
    modules: &[Module],
    units: &[Unit],
    classpaths: &[Classpath],
    jdk: u32,
) -> io::Result<()> {
    let all_roots = BTreeSet::from_iter(units.iter().flat_map(|unit| &unit.roots).map(|it| it.dir.clone()));
    // With no project at all, the server would not index the JDK.
    let is_written = |index: usize| !units[index].roots.is_empty() || (index == 0 && all_roots.is_empty());
    for (index, unit) in units.iter().enumerate().filter(|(index, _)| is_written(*index)) {
        let own_module = (!unit.is_principal).then_some((Entry::Module(unit.module), false));
        let entries = own_module.iter().chain(&classpaths[unit.module].entries);
        let entries =
            entries.filter(|(entry, _)| !matches!(entry, Entry::Module(other) if !is_written(*other)));
        let level = modules[unit.module].level.unwrap_or(jdk).clamp(OLDEST_LEVEL, jdk.max(OLDEST_LEVEL));

        let dir = workspace.join(name(index));
        fs::create_dir_all(dir.join(".settings"))?;
        fs::write(dir.join(".project"), project(index, unit))?;
        fs::write(dir.join(".classpath"), classpath(unit, entries, &all_roots))?;
        fs::write(dir.join(".settings/org.eclipse.jdt.core.prefs"), settings(level))?;
    }
    Ok(())
}

fn name(unit: usize) -> String {
    format!("module-{unit}")
}

fn project(index: usize, unit: &Unit) -> String {
    let links = String::from_iter(unit.roots.iter().enumerate().map(|(number, root)| {
        let location = escaped(&protocol::uri::from_path(&root.dir));
        format!("<link><name>src{number}</name><type>2</type><locationURI>{location}</locationURI></link>\n")
    }));
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<projectDescription><name>{}</name>\n\
         <natures><nature>org.eclipse.jdt.core.javanature</nature></natures>\n\
         <linkedResources>\n{links}</linkedResources></projectDescription>\n",
        name(index)
    )
}

fn classpath<'a>(
    unit: &Unit,
    entries: impl Iterator<Item = &'a (Entry, bool)>,
    all_roots: &BTreeSet<PathBuf>,
) -> String {
    let mut text = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<classpath>\n");
    let mut add = |attributes: String, is_for_tests: bool| {
        let marks = if is_for_tests {
            r#"<attributes><attribute name="test" value="true"/></attributes>"#
        } else {
            ""
        };
        text += &format!("<classpathentry {attributes}>{marks}</classpathentry>\n");
    };
    for (number, root) in unit.roots.iter().enumerate() {
        let nested = under(&root.dir, all_roots).skip(1).filter_map(|dir| dir.strip_prefix(&root.dir).ok());
        // With its declaration, a module would see only the libraries that are on a module path.
        let excluded = nested.map(pattern_for).chain([MODULE_DECLARATION.into()]);
        let (excluded, output) = (escaped(&Vec::from_iter(excluded).join("|")), u8::from(root.is_for_tests));
        add(
            format!(r#"kind="src" path="src{number}" excluding="{excluded}" output="bin{output}""#),
            root.is_for_tests,
        );
    }
    add(r#"kind="con" path="org.eclipse.jdt.launching.JRE_CONTAINER""#.into(), false);
    for (entry, is_for_tests) in entries {
        let quoted = |path: &Path| escaped(&protocol::all_slashed(path));
        let attributes = match entry {
            Entry::Module(index) => {
                format!(r#"kind="src" path="/{}" combineaccessrules="false""#, name(*index))
            }
            Entry::Jar { file, sources } => {
                let sources = sources.as_ref().map(|it| format!(r#" sourcepath="{}""#, quoted(it)));
                format!(r#"kind="lib" path="{}"{}"#, quoted(file), sources.unwrap_or_default())
            }
        };
        add(attributes, *is_for_tests && unit.is_principal);
    }
    text + "<classpathentry kind=\"output\" path=\"bin0\"/>\n</classpath>\n"
}

fn settings(level: u32) -> String {
    let level = if level == OLDEST_LEVEL { "1.8".into() } else { level.to_string() };
    let levels = ["compiler.source", "compiler.compliance", "compiler.codegen.targetPlatform"]
        .map(|key| (key, &*level));
    let lines = levels
        .into_iter()
        .chain(SETTINGS)
        .map(|(key, value)| format!("org.eclipse.jdt.core.{key}={value}\n"));
    format!("eclipse.preferences.version=1\n{}", String::from_iter(lines))
}

/// Eclipse cannot quote the marks of its patterns, but `?` matches any one character.
fn pattern_for(dir: &Path) -> String {
    protocol::all_slashed(dir).replace(['|', '*'], "?") + "/"
}

fn escaped(text: &str) -> String {
    let text = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "?");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

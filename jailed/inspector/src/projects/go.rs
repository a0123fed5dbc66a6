//! Before Go 1.17, and in a workspace, `go list` reads the `go.mod` of every module that is required, however
//! indirectly, and lists nothing if one is missing. So the server gets settings with an empty module in its place.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use languages::disk;
use path_clean::clean;
use protocol::inspector::Description;
use serde_json::{Value, json};

use super::{files_of, some_of};

const MAX_FILE_BYTES: u64 = 8 << 20;
const MAX_MODULES: usize = 50_000;
/// From this version on, a `go.mod` lists all that its packages need.
const FIRST_PRUNED: (u32, u32) = (1, 17);

/// A path and a version.
type Module = (String, String);

/// A `go.mod` or a `go.work`.
struct Manifest {
    dir: PathBuf,
    text: String,
}

pub fn describe(project: &Path, variables: &Value) -> Description {
    let files = files_of(project);
    let named = |name| {
        Vec::from_iter(files.iter().filter(move |file| file.ends_with(name)).map(|it| Manifest::read(it)))
    };
    let (modules, workspaces) = (named("go.mod"), named("go.work"));
    let cache = variables["modules"].as_str().map(|dir| Path::new(dir).join("cache/download"));
    let scratch = Path::new(variables["scratch"].as_str().unwrap_or_default());
    let is_alone =
        |module: &&Manifest| !workspaces.iter().any(|workspace| module.dir.starts_with(&workspace.dir));
    let tops =
        workspaces.iter().map(|it| (it, true)).chain(modules.iter().filter(is_alone).map(|it| (it, false)));

    let (mut folders, mut all_missing) = (BTreeMap::new(), BTreeSet::new());
    for (number, (top, is_workspace)) in tops.enumerate() {
        let missing = top.missing(is_workspace, cache.as_deref());
        let written = (!missing.is_empty())
            .then(|| top.write_copy(is_workspace, &missing, &scratch.join(format!("go-{number}"))));
        let variable = if is_workspace { "workfile" } else { "modfile" };
        folders.insert(top.dir.clone(), json!({variable: written.and_then(Result::ok)}));
        all_missing.extend(missing.into_iter().map(|(path, _)| path));
    }
    if all_missing.is_empty() {
        return Description::default();
    }
    // A module inside another must not inherit its settings, so each is a folder.
    let caveat = format!(
        "Modules are missing: {}. Install them with `go mod download`, then run `glovebox daemon stop`.",
        some_of(&all_missing)
    );
    Description { folders, caveats: vec![caveat], ..Description::default() }
}

impl Manifest {
    fn read(file: &Path) -> Self {
        let text = disk::read_text(file, MAX_FILE_BYTES).unwrap_or_default();
        Self { dir: file.parent().unwrap_or(file).into(), text }
    }

    /// The words of each directive of one kind, in a block or by itself.
    fn directives(&self, kind: &str) -> Vec<Vec<String>> {
        let (mut found, mut block) = (Vec::new(), None);
        for line in self.text.lines() {
            let code = line.split("//").next().unwrap_or_default().replace('(', " ( ");
            let words = shlex::split(&code.replace('\\', "/").replace('`', "\"")).unwrap_or_default();
            match (&words[..], &block) {
                ([word, opening], None) if opening == "(" => block = Some(word.clone()),
                ([closing], Some(_)) if closing == ")" => block = None,
                ([_, ..], Some(word)) if word == kind => found.push(words),
                ([word, rest @ ..], None) if word == kind => found.push(rest.to_vec()),
                _ => {}
            }
        }
        found
    }

    fn first(&self, kind: &str) -> Option<String> {
        self.directives(kind).into_iter().flatten().next()
    }

    fn is_pruned(&self) -> bool {
        let version = self.first("go").unwrap_or_default();
        let mut numbers =
            version.split(|c: char| !c.is_ascii_digit()).map(|number| number.parse().unwrap_or(0));
        (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) >= FIRST_PRUNED
    }

    fn listed(&self, kind: &str) -> Vec<Module> {
        let pair = |words: Vec<String>| <[String; 2]>::try_from(words).ok().map(Into::into);
        self.directives(kind).into_iter().filter_map(pair).collect()
    }

    /// Each module with what replaces it. An empty version is any on the left, and a directory on the right.
    fn replacements(&self) -> Vec<(Module, Module)> {
        let module =
            |words: &[String]| Some((words.first()?.clone(), words.get(1).cloned().unwrap_or_default()));
        let pair = |words: Vec<String>| {
            let arrow = words.iter().position(|word| word == "=>")?;
            let (old, mut new) = (module(&words[..arrow])?, module(&words[arrow + 1..])?);
            if new.1.is_empty() {
                new.0 = clean(self.dir.join(new.0)).to_str()?.into();
            }
            Some((old, new))
        };
        self.directives("replace").into_iter().filter_map(pair).collect()
    }

    fn used_dirs(&self) -> Vec<PathBuf> {
        self.directives("use").into_iter().flatten().map(|dir| clean(self.dir.join(dir))).collect()
    }

    /// The required modules whose own `go.mod` the `go` command could not read.
    fn missing(&self, is_workspace: bool, cache: Option<&Path>) -> BTreeSet<Module> {
        if (!is_workspace && self.is_pruned()) || disk::exists(&self.dir.join("vendor/modules.txt")) {
            return BTreeSet::new();
        }
        let dirs = if is_workspace { self.used_dirs() } else { vec![self.dir.clone()] };
        let mains = Vec::from_iter(dirs.iter().map(|dir| Self::read(&dir.join("go.mod"))));
        let replacements = Vec::from_iter([self].into_iter().chain(&mains).flat_map(Self::replacements));
        let sums = Self::read(&self.dir.join("go.sum")).text;
        let mut seen = BTreeSet::from_iter(mains.iter().flat_map(|main| main.listed("exclude")));
        let required = |manifest: &Self, goes_on: bool| {
            Vec::from_iter(manifest.listed("require").into_iter().map(|module| (module, goes_on)))
        };
        let mut pending = Vec::from_iter(mains.iter().flat_map(|main| required(main, !main.is_pruned())));
        let mut missing = BTreeSet::new();
        while let Some((module, goes_on)) = pending.pop().filter(|_| seen.len() < MAX_MODULES) {
            if !seen.insert(module.clone()) {
                continue;
            }
            let replacement =
                |version: &str| replacements.iter().find(|(old, _)| old.0 == module.0 && old.1 == version);
            let (path, version) = replacement(&module.1).or(replacement("")).map_or(&module, |(_, new)| new);
            let is_summed = is_workspace || sums.contains(&format!("{path} {version}/go.mod "));
            let file = match version.is_empty() {
                true => Some(Path::new(path).join("go.mod")),
                false => cache
                    .filter(|_| is_summed)
                    .map(|it| it.join(escaped(&format!("{path}/@v/{version}.mod")))),
            };
            match file.map(|file| Self::read(&file)).filter(|own| !own.text.is_empty()) {
                Some(own) if goes_on || !own.is_pruned() => pending.extend(required(&own, true)),
                Some(_) => {}
                // The `go` command would refuse a second replacement of the same version.
                None if replacement(&module.1).is_some() => {}
                None => _ = missing.insert(module),
            }
        }
        missing
    }

    fn write_copy(&self, is_workspace: bool, missing: &BTreeSet<Module>, dir: &Path) -> io::Result<PathBuf> {
        let quoted = |path: &Path| json!(protocol::all_slashed(path));
        let (name, sums) = if is_workspace { ("go.work", "go.work.sum") } else { ("go.mod", "go.sum") };
        let mut text = self.text.clone() + "\n";
        // Its relative paths would start from the copy.
        if is_workspace {
            text = format!("go {}\n", self.first("go").unwrap_or("1.18".into()));
            text.extend(self.used_dirs().iter().map(|dir| format!("use {}\n", quoted(dir))));
            for ((old, version), (new, new_version)) in self.replacements() {
                text += &format!("replace {old} {version} => {} {new_version}\n", quoted(new.as_ref()));
            }
        }
        for (number, (path, version)) in missing.iter().enumerate() {
            let empty = dir.join(number.to_string());
            std::fs::create_dir_all(&empty)?;
            std::fs::write(empty.join("go.mod"), format!("module {path}\n"))?;
            text += &format!("replace {path} {version} => {}\n", quoted(&empty));
        }
        std::fs::write(dir.join(sums), Self::read(&self.dir.join(sums)).text)?;
        std::fs::write(dir.join(name), text).map(|()| dir.join(name))
    }
}

/// As the module cache spells a name, for filesystems that ignore letter case.
fn escaped(name: &str) -> String {
    name.chars()
        .flat_map(|c| c.is_ascii_uppercase().then_some('!').into_iter().chain([c.to_ascii_lowercase()]))
        .collect()
}

//! ty takes only a file on disk for a module. So the old text of a Python file that has moved is shown under its
//! new name, and the old imports that this breaks are pointed there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Diagnostic;

pub(super) struct Moves<'a> {
    /// The new name of each file, by its old one.
    files: &'a BTreeMap<PathBuf, PathBuf>,
    old_names: BTreeMap<&'a Path, &'a Path>,
    modules: BTreeMap<PathBuf, PathBuf>,
}

fn module_of(file: &Path) -> PathBuf {
    let module = file.with_extension("");
    module.parent().filter(|_| module.ends_with("__init__")).map_or(module.clone(), Path::to_path_buf)
}

fn dotted(path: &Path) -> String {
    Vec::from_iter(path.iter().map(|part| part.to_string_lossy())).join(".")
}

impl<'a> Moves<'a> {
    pub fn new(files: &'a BTreeMap<PathBuf, PathBuf>) -> Self {
        let old_names = files.iter().map(|(from, to)| (to.as_path(), from.as_path())).collect();
        let modules = files.iter().map(|(from, to)| (module_of(from), module_of(to))).collect();
        Self { files, old_names, modules }
    }

    pub fn new_name(&self, file: &PathBuf) -> PathBuf {
        self.files.get(file).unwrap_or(file).clone()
    }

    /// Whether a diagnostic is of a relative import in a file that has left its directory.
    pub fn strands(&self, item: &Diagnostic) -> bool {
        let file = &*item.spot.file;
        self.old_names.get(file).is_some_and(|old| old.parent() != file.parent())
            && item.message.as_str().starts_with("Cannot resolve imported module `.")
    }

    /// Mends the imports that some diagnostics fault, each within its line. Says whether it mended any.
    pub fn mend(&self, texts: &mut BTreeMap<PathBuf, String>, missing: &[&Diagnostic]) -> bool {
        let mut has_mended = false;
        for items in missing.chunk_by(|a, b| a.spot.file == b.spot.file) {
            let Some(text) = texts.get_mut(&*items[0].spot.file) else { continue };
            let mut lines = Vec::from_iter(text.split_inclusive('\n').map(str::to_owned));
            for item in items {
                let Some(line) = lines.get_mut(item.spot.position.line as usize) else { continue };
                if let Some(mended) = self.mended(line, &item.spot.file, item.message.as_str()) {
                    (*line, has_mended) = (mended, true);
                }
            }
            *text = lines.concat();
        }
        has_mended
    }

    fn mended(&self, line: &str, file: &Path, message: &str) -> Option<String> {
        let mut quoted = message.split('`').skip(1).step_by(2);
        let (module, member) = (quoted.next()?, quoted.next());
        let words = Vec::from_iter(line.split_whitespace());
        let Some(name) = member else {
            // A bare `import a.b` binds the old name.
            let is_free = matches!(words[..], ["from", ..] | ["import", _, "as", _]);
            let respelled = self.respelled(module, file).filter(|new| is_free && new != module)?;
            return Some(line.replacen(&format!(" {module} "), &format!(" {respelled} "), 1));
        };
        let respelled = self.respelled(&format!("{module}.{name}"), file)?;
        let (package, new_name) = respelled.rsplit_once('.')?;
        let alias = match words[..] {
            ["from", _, "import", _] => name,
            ["from", _, "import", _, "as", alias] => alias,
            _ => return None,
        };
        let indent = &line[..line.len() - line.trim_start().len()];
        Some(format!("{indent}from {package} import {new_name} as {alias}\n"))
    }

    /// How a file, under its new name, spells the module that it spelled so before.
    fn respelled(&self, module: &str, file: &Path) -> Option<String> {
        let names = module.trim_start_matches('.');
        let (dots, path) = (module.len() - names.len(), PathBuf::from_iter(names.split_terminator('.')));
        if dots == 0 {
            let (from, to) = self.modules.iter().find(|(from, _)| from.ends_with(&path))?;
            return Some(dotted(to.strip_prefix(from.ancestors().nth(path.iter().count())?).ok()?));
        }
        let old = self.old_names.get(file).unwrap_or(&file).ancestors().nth(dots)?.join(path);
        let target = self.modules.get(&old).unwrap_or(&old);
        let mut dirs = file.ancestors().enumerate().skip(1);
        dirs.find_map(|(dots, dir)| Some(".".repeat(dots) + &dotted(target.strip_prefix(dir).ok()?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_import_follows_the_move() {
        let files = [("/r/src/a/tax.py".into(), "/r/src/a/b/duty.py".into())].into();
        for (file, line, message, expected) in [
            ("t.py", "from a.tax import x", "`a.tax`", Some("from a.b.duty import x")),
            ("t.py", "import a.tax as t", "`a.tax`", Some("import a.b.duty as t")),
            ("t.py", "import a.tax", "`a.tax`", None),
            ("t.py", "from other import x", "`other`", None),
            ("t.py", "  from a import tax", "`a` lacks `tax`", Some("  from a.b import duty as tax\n")),
            ("src/a/c.py", "from .tax import x", "`.tax`", Some("from .b.duty import x")),
            ("src/a/b/duty.py", "from .rate import x", "`.rate`", Some("from ..rate import x")),
        ] {
            let mended = Moves::new(&files).mended(line, &Path::new("/r").join(file), message);
            assert_eq!(mended.as_deref(), expected, "{line}");
        }
    }
}

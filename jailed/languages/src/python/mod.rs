//! Python.

mod evidence;
pub mod grammar;
pub mod ipython;
mod outline;
mod prefilter;
mod reach;
mod receiver;
#[cfg(test)]
mod tests;

use std::path::Path;

use crate::disk;
use crate::language::Language;
use crate::words::Spelling;

const SPELLING: Spelling = Spelling { extra: &[], sigil: None };

pub static LANGUAGE: Language = Language {
    name: "python",
    extensions: &["py", "pyi", "ipynb"],
    unserved_extensions: &["pyx", "pxd"],
    spelling: SPELLING,
    outline: outline::build,
    may_alias: prefilter::may_alias,
    aliases_anywhere: &[],
    may_declare: prefilter::may_declare,
    package,
    default_imports: None,
    reach: Some(reach::of),
    evidence: Some(&evidence::EVIDENCE),
    markup_names: |_, _| Vec::new(),
};

fn package<'a>(importer_dir: &Path, module: &'a str) -> Option<&'a str> {
    let top = module.split('.').next().map(str::trim).filter(|top| !top.is_empty())?;
    let holds_it = |dir: &Path| {
        let path = dir.join(top);
        path.is_dir() || ["py", "pyi"].iter().any(|extension| disk::exists(&path.with_extension(extension)))
    };
    for dir in importer_dir.ancestors().take_while(|dir| dir.read_dir().is_ok()) {
        if holds_it(dir) || holds_it(&dir.join("src")) {
            return None;
        }
        if disk::exists(&dir.join(".git")) {
            break;
        }
    }
    Some(top)
}

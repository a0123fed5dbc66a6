//! The files, as they were and as the move has left them so far.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::imports::System;
use super::{ChangedFile, Files, Move};
use crate::text::{Edit, edited};
use crate::{Result, Source};

pub struct Project<'a> {
    pub files: &'a dyn Files,
    pub request: &'a Move,
    pub system: System,
    originals: RefCell<HashMap<PathBuf, Result<Rc<Source>>>>,
    pub changed: BTreeMap<PathBuf, Rc<Source>>,
}

impl<'a> Project<'a> {
    pub fn new(files: &'a dyn Files, request: &'a Move) -> Self {
        Self {
            files,
            request,
            system: System::Standard,
            originals: RefCell::default(),
            changed: BTreeMap::new(),
        }
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.changed.contains_key(path) || self.files.exists(path)
    }

    pub fn original(&self, path: &Path) -> Result<Rc<Source>> {
        self.originals
            .borrow_mut()
            .entry(path.into())
            .or_insert_with(|| self.files.read(path).map(Rc::new))
            .clone()
    }

    pub fn read(&self, path: &Path) -> Result<Rc<Source>> {
        self.changed.get(path).cloned().map_or_else(|| self.original(path), Ok)
    }

    /// The file whose habits new text in a file follows: itself, unless it has none yet.
    pub fn style(&self, path: &Path) -> Result<Rc<Source>> {
        let own = self.original(path).ok().filter(|source| source.root().first().is_some());
        own.map_or_else(|| self.original(&self.request.from), Ok)
    }

    pub fn replace(&mut self, path: &Path, text: String) -> Result<()> {
        self.changed.insert(path.into(), Rc::new(self.files.parse(path, text)?));
        Ok(())
    }

    pub fn edit(&mut self, path: &Path, edits: Vec<Edit>) -> Result<()> {
        if edits.is_empty() {
            return Ok(());
        }
        self.replace(path, edited(&self.read(path)?.text, edits))
    }

    pub fn into_changes(self) -> Result<Vec<ChangedFile>> {
        for (path, source) in &self.changed {
            let parsed_before = self.original(path).map_or(true, |before| before.root().must_parse().is_ok());
            if parsed_before && source.root().must_parse().is_err() {
                refuse!("{} would not parse. Code with JSX needs a file that allows it", name_of(path));
            }
        }
        let change = |(path, source): (&PathBuf, &Rc<Source>)| ChangedFile {
            path: path.clone(),
            before: self.original(path).ok().map(|before| before.text.clone()),
            after: source.text.clone(),
        };
        Ok(self.changed.iter().map(change).collect())
    }
}

/// A file's name, with its directory where many files share that name.
pub fn name_of(path: &Path) -> String {
    let is_index = path.file_stem().is_some_and(|stem| stem == "index" || stem == "__init__");
    let skipped = path.iter().count().saturating_sub(if is_index { 2 } else { 1 });
    Vec::from_iter(path.iter().skip(skipped).map(|name| name.to_string_lossy())).join("/")
}

//! Adds glovebox to a host's user configuration, and changes nothing else in it.

mod document;
mod editors;
mod format;
mod hosts;
mod language_servers;
mod undo;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use document::{Document, Keys, mapping};
pub use editors::{EDITORS, Editor};
use format::Format;
pub use hosts::{HOSTS, Host};
pub use language_servers::Served;
use serde_json::{Value, json};
use undo::Undo;

const SERVER: &str = "glovebox";
const RECORD_VERSION: u32 = 1;

/// How a host is to start glovebox.
pub struct Server {
    pub command: String,
    /// `serve` or `lsp`.
    pub role: &'static str,
    /// Without any, an existing entry keeps its own.
    pub flags: Vec<String>,
    pub env: Vec<(String, String)>,
}

impl Server {
    fn args(&self) -> Vec<&str> {
        [self.role].into_iter().chain(self.flags.iter().map(String::as_str)).collect()
    }

    /// Without `args_key`, the arguments follow the program in one list.
    fn fill(&self, entry: &mut Keys, command_key: &str, args_key: Option<&str>, env_key: &str) -> Result<()> {
        // A runner such as uvx may come before the program.
        let from_role = |words: &Value| {
            let words = words.as_array()?;
            Some(Value::Array(words[words.iter().position(|word| word == self.role)?..].to_vec()))
        };
        let kept = match args_key {
            Some(key) => entry.get(key).map(|args| from_role(args).unwrap_or_else(|| args.clone())),
            None => entry.get(command_key).and_then(from_role),
        };
        let args = kept.filter(|_| self.flags.is_empty()).unwrap_or_else(|| json!(self.args()));
        let command = json!(self.command);
        match args_key {
            Some(key) => entry.extend([(command_key.into(), command), (key.into(), args)]),
            None => {
                let words = [command].into_iter().chain(args.as_array().into_iter().flatten().cloned());
                entry.insert(command_key.into(), words.collect());
            }
        }
        for (name, value) in &self.env {
            mapping(entry, env_key)?.insert(name.clone(), value.as_str().into());
        }
        Ok(())
    }
}

/// Changes to a host's files, none of them saved yet.
pub struct Plan<'a> {
    host: &'a Host,
    home: &'a Path,
    documents: Vec<Document>,
    /// A plan that is only shown starts from empty files.
    reads_files: bool,
    /// What this and earlier runs have replaced, by the name of its file.
    undos: BTreeMap<String, Undo>,
    /// Where those are kept, for a host that runs language servers.
    record: Option<Document>,
    /// Directories to delete if they end up empty.
    vacated: Vec<PathBuf>,
}

impl<'a> Plan<'a> {
    /// For a user who has no configuration yet.
    pub fn to_show(host: &'a Host, home: &'a Path) -> Self {
        let (documents, undos, vacated) = Default::default();
        Self { host, home, documents, reads_files: false, undos, record: None, vacated }
    }

    pub fn to_save(host: &'a Host, home: &'a Path) -> Result<Self> {
        let plan = Self { reads_files: true, ..Self::to_show(host, home) };
        let Some(file) = host.language_servers.map(|kind| kind.record(home)) else { return Ok(plan) };
        let read = || {
            let mut record = Document::read(&file, Format::Json)?;
            record.is_disposable = true;
            let is_known = record.keys.get("version").is_none_or(|version| version == RECORD_VERSION);
            ensure!(is_known, "a later glovebox wrote it");
            let undos = record.keys.get("files").cloned().map(serde_json::from_value).transpose()?;
            Ok(Self { undos: undos.unwrap_or_default(), record: Some(record), ..plan })
        };
        read().with_context(|| {
            format!(
                "cannot read {}, which says what --remove puts back. Correct it, or delete it",
                file.display()
            )
        })
    }

    /// Adds the MCP server, or brings its entry up to date.
    pub fn add(&mut self, server: &Server) -> Result<()> {
        let host = self.host;
        for file in host.files(self.home) {
            self.change(&file, |config, undo| {
                // The record puts back this file's other changes, so it covers this one too.
                let is_absent = !config.keys.contains_key(host.section);
                if is_absent && matches!(host.language_servers, Some(language_servers::Kind::Opencode)) {
                    undo.make_mappings(config, &[host.section]);
                }
                let entry = mapping(mapping(&mut config.keys, host.section)?, SERVER)?;
                for (key, value) in host.defaults() {
                    entry.entry(key).or_insert(value);
                }
                server.fill(entry, host.command_key, host.args_key, host.env_key)
            })?;
        }
        Ok(())
    }

    /// Adds the language server. Returns the names of the host's own that stay on.
    pub fn add_lsp(&mut self, server: &Server, served: &Served) -> Result<Vec<String>> {
        let kind = self.host.language_servers.with_context(|| {
            let hosts = HOSTS.iter().filter(|host| host.language_servers.is_some()).map(|host| host.name);
            format!(
                "glovebox cannot set the language servers of {}. --lsp is for {}, and --print for {}",
                self.host.name,
                Vec::from_iter(hosts).join(" and "),
                EDITORS.map(|editor| editor.name).join(", ")
            )
        })?;
        let left_on = self.turn_off_rivals(kind, served)?;
        self.add_language_server(kind, server, served)?;
        Ok(left_on)
    }

    pub fn has_lsp(&mut self) -> Result<bool> {
        self.host.language_servers.map_or(Ok(false), |kind| self.has_language_server(kind))
    }

    pub fn remove(&mut self) -> Result<()> {
        for file in self.host.past_files(self.home) {
            self.remove_entry(&file, self.host.section)?;
        }
        self.host.language_servers.map_or(Ok(()), |kind| self.remove_language_server(kind))
    }

    fn remove_entry(&mut self, file: &Path, section: &str) -> Result<()> {
        self.change(file, |config, _| {
            config.keys.get_mut(section).and_then(Value::as_object_mut).map(|all| all.remove(SERVER));
            Ok(())
        })
    }

    /// A file that no run has changed is not read.
    fn undo(&mut self, file: &Path) -> Result<()> {
        let Some(undo) = self.undos.remove(&name_of(file)) else { return Ok(()) };
        self.change(file, |document, _| {
            undo.apply(document);
            Ok(())
        })
    }

    fn change<T>(
        &mut self,
        file: &Path,
        change: impl FnOnce(&mut Document, &mut Undo) -> Result<T>,
    ) -> Result<T> {
        let attempt = || {
            let index = self.documents.iter().position(|document| document.file == file);
            let index = index.unwrap_or(self.documents.len());
            if index == self.documents.len() {
                self.documents.push(match self.reads_files {
                    true => Document::read(file, self.host.format)?,
                    false => Document::empty(file, self.host.format),
                });
            }
            let outcome = change(&mut self.documents[index], self.undos.entry(name_of(file)).or_default())?;
            // A file that cannot be edited must fail before any other is saved.
            self.documents[index].text().map(|_| outcome)
        };
        attempt().map_err(|cause| {
            anyhow!(
                "{} is left as it was: {cause:#}\nCorrect it, or add by hand what `glovebox setup {} --print` shows",
                file.display(),
                self.host.name
            )
        })
    }

    fn changed(&self) -> impl Iterator<Item = &Document> {
        self.documents.iter().filter(|document| document.is_changed())
    }

    /// Each file that would change, with its new text.
    pub fn texts(&self) -> Result<Vec<(&Path, String)>> {
        self.changed()
            .map(|document| Ok((document.file.as_path(), document.text()?.unwrap_or_default())))
            .collect()
    }

    /// Returns the files that changed.
    pub fn save(mut self) -> Result<Vec<PathBuf>> {
        let mut record = self.record.take();
        self.undos.retain(|_, undo| !undo.is_empty());
        let mut documents = Vec::from_iter(self.changed());
        if let Some(record) = &mut record {
            record.keys.clear();
            if !self.undos.is_empty() {
                record.keys.insert("version".into(), RECORD_VERSION.into());
                record.keys.insert("files".into(), serde_json::to_value(&self.undos)?);
            }
            // Wherever this is interrupted, the record covers every change that is on disk.
            if record.is_changed() {
                documents.insert(if self.undos.is_empty() { documents.len() } else { 0 }, record);
            }
        }
        documents.into_iter().try_for_each(Document::save)?;
        for dir in &self.vacated {
            let _ = fs::remove_dir(dir);
        }
        Ok(self.changed().map(|document| document.file.clone()).collect())
    }
}

fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into()
}

//! Adds glovebox to an MCP host's user configuration, and changes nothing else in it.

mod format;
mod hosts;

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use format::Format;
pub use hosts::{HOSTS, Host};
use protocol::RealPath;
use protocol::position::without_bom;
use serde_json::{Map, Value, json};

const SERVER: &str = "glovebox";

/// How a host is to start glovebox.
pub struct Server {
    pub command: String,
    /// Without any, an existing entry keeps its own.
    pub flags: Vec<String>,
    pub env: Vec<(String, String)>,
}

/// A configuration file's new text, not yet saved.
pub struct Edit {
    file: PathBuf,
    before: String,
    after: String,
}

impl Host {
    /// What a configuration with no other content would hold.
    pub fn snippet(&self, server: &Server) -> Result<String> {
        self.edited("", Some(server))
    }

    /// Adds or updates the entry, or without a server removes it.
    pub fn edit(&self, file: &Path, server: Option<&Server>) -> Result<Edit> {
        let edit = || {
            let before = match fs::read_to_string(file) {
                Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
                other => other?,
            };
            anyhow::Ok(Edit { file: file.into(), after: self.edited(&before, server)?, before })
        };
        edit().map_err(|cause| {
            anyhow::anyhow!(
                "{} is left as it was: {cause:#}\nCorrect it, or add by hand what `glovebox setup {} --print` shows",
                file.display(),
                self.name
            )
        })
    }

    fn edited(&self, original: &str, server: Option<&Server>) -> Result<String> {
        let body = without_bom(original);
        let is_crlf = body.contains('\n') && body.matches('\n').count() == body.matches("\r\n").count();
        let text = if is_crlf { body.replace("\r\n", "\n") } else { body.into() };

        let present = self.format.read(&text)?;
        let mut wanted = present.clone();
        match server {
            Some(server) => self.fill(mapping(mapping(&mut wanted, self.section)?, SERVER)?, server)?,
            None => drop(
                wanted.get_mut(self.section).and_then(Value::as_object_mut).map(|all| all.remove(SERVER)),
            ),
        }
        let text = rewrite(self.format, text, &[], &present, &wanted)?;
        // A section that has lost its last entry may vanish, or read as null.
        let settled = |mut keys: Map<String, Value>| {
            keys.retain(|key, value| key != self.section || ![json!({}), Value::Null].contains(value));
            keys
        };
        let is_exact = self.format.read(&text).is_ok_and(|keys| settled(keys) == settled(wanted));
        ensure!(is_exact, "it is laid out in a way that cannot be edited safely");

        let bom = &original[..original.len() - body.len()];
        Ok(format!("{bom}{}", if is_crlf { text.replace('\n', "\r\n") } else { text }))
    }

    fn fill(&self, entry: &mut Map<String, Value>, server: &Server) -> Result<()> {
        for (key, value) in self.defaults() {
            entry.entry(key).or_insert(value);
        }
        entry.insert(self.command_key.into(), server.command.as_str().into());
        if !server.flags.is_empty() || !entry.contains_key("args") {
            let flags = server.flags.iter().map(String::as_str);
            entry.insert("args".into(), ["serve"].into_iter().chain(flags).collect());
        }
        for (name, value) in &server.env {
            mapping(entry, self.env_key)?.insert(name.clone(), value.as_str().into());
        }
        Ok(())
    }
}

fn mapping<'a>(parent: &'a mut Map<String, Value>, key: &str) -> Result<&'a mut Map<String, Value>> {
    let value = parent.entry(key).or_insert(Value::Null);
    if value.is_null() {
        *value = json!({});
    }
    value.as_object_mut().with_context(|| format!("`{key}` holds no keys, but another kind of value"))
}

/// Touches only the values that differ, so that comments beside the others stay.
fn rewrite(
    format: Format,
    mut text: String,
    parents: &[&str],
    present: &Map<String, Value>,
    wanted: &Map<String, Value>,
) -> Result<String> {
    for key in wanted.keys().chain(present.keys().filter(|key| !wanted.contains_key(*key))) {
        text = match (present.get(key), wanted.get(key)) {
            (present, wanted) if present == wanted => text,
            (Some(Value::Object(present)), Some(Value::Object(wanted))) => {
                rewrite(format, text, &[parents, &[key.as_str()]].concat(), present, wanted)?
            }
            (_, wanted) => format.put(&text, parents, key, wanted)?,
        };
    }
    Ok(text)
}

impl Edit {
    pub fn changes_anything(&self) -> bool {
        self.before != self.after
    }

    /// Replaces the file at once. A link to it, as dotfile managers make, stays a link.
    pub fn save(&self) -> Result<()> {
        let save = || {
            let file = self.file.real_path().unwrap_or_else(|_| self.file.clone());
            ensure!(!file.is_symlink(), "it is a link to nothing");
            let dir = file.parent().context("it has no directory")?;
            fs::create_dir_all(dir)?;
            let mut staged = tempfile::NamedTempFile::new_in(dir)?;
            staged.write_all(self.after.as_bytes())?;
            if let Ok(permissions) = fs::metadata(&file).map(|metadata| metadata.permissions()) {
                ensure!(!permissions.readonly(), "it is read-only");
                staged.as_file().set_permissions(permissions)?;
            }
            staged.as_file().sync_all()?;
            if fs::read_to_string(&file).unwrap_or_default() != self.before {
                bail!("another program changed it meanwhile. Run this again");
            }
            staged.persist(file)?;
            Ok(())
        };
        save().with_context(|| format!("cannot write {}", self.file.display()))
    }
}

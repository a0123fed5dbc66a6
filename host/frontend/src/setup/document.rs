//! One configuration file, changed as data and saved with all its other text as it was.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use protocol::RealPath;
use protocol::position::without_bom;
use serde_json::{Map, Value, json};

use super::format::Format;

pub type Keys = Map<String, Value>;

pub struct Document {
    pub file: PathBuf,
    /// What it is to hold.
    pub keys: Keys,
    /// Whether to delete it if nothing is left in it.
    pub is_disposable: bool,
    format: Format,
    /// `None` if there is no such file.
    original: Option<String>,
    present: Keys,
}

impl Document {
    pub fn empty(file: &Path, format: Format) -> Self {
        let (keys, present) = Default::default();
        Self { file: file.into(), keys, is_disposable: false, format, original: None, present }
    }

    pub fn read(file: &Path, format: Format) -> Result<Self> {
        let original = match fs::read_to_string(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::empty(file, format)),
            other => other?,
        };
        let present = format.read(without_bom(&original))?;
        Ok(Self { keys: present.clone(), original: Some(original), present, ..Self::empty(file, format) })
    }

    pub fn is_new(&self) -> bool {
        self.original.is_none()
    }

    /// What the file is to hold, or `None` for no file.
    pub fn text(&self) -> Result<Option<String>> {
        if self.keys == self.present {
            return Ok(self.original.clone());
        }
        let original = self.original.as_deref().unwrap_or_default();
        let body = without_bom(original);
        let is_crlf = body.contains('\n') && body.matches('\n').count() == body.matches("\r\n").count();
        let text = if is_crlf { body.replace("\r\n", "\n") } else { body.into() };

        let text = rewrite(self.format, text, &[], &self.present, &self.keys)?;
        // A section that has lost its last entry may vanish, or read as null.
        let settled = |mut keys: Keys| {
            keys.retain(|_, value| ![json!({}), Value::Null].contains(value));
            keys
        };
        let is_exact = self.format.read(&text).is_ok_and(|keys| settled(keys) == settled(self.keys.clone()));
        ensure!(is_exact, "it is laid out in a way that cannot be edited safely");

        if self.is_disposable && text.split_whitespace().collect::<String>() == "{}" {
            return Ok(None);
        }
        let bom = &original[..original.len() - body.len()];
        Ok(Some(format!("{bom}{}", if is_crlf { text.replace('\n', "\r\n") } else { text })))
    }

    pub fn is_changed(&self) -> bool {
        self.keys != self.present
    }

    /// Replaces the file at once. A link to it, as dotfile managers make, stays a link.
    pub fn save(&self) -> Result<()> {
        let save = || {
            let file = self.file.real_path().unwrap_or_else(|_| self.file.clone());
            ensure!(!file.is_symlink(), "it is a link to nothing");
            let unchanged = || match fs::read_to_string(&file).ok() == self.original {
                true => Ok(()),
                false => bail!("another program changed it meanwhile. Run this again"),
            };
            let text = match self.text()? {
                Some(text) => text,
                None if self.file.is_symlink() => "{}\n".into(),
                None => return unchanged().and_then(|()| Ok(fs::remove_file(&file)?)),
            };
            let dir = file.parent().context("it has no directory")?;
            fs::create_dir_all(dir)?;
            let mut staged = tempfile::NamedTempFile::new_in(dir)?;
            staged.write_all(text.as_bytes())?;
            if let Ok(permissions) = fs::metadata(&file).map(|metadata| metadata.permissions()) {
                ensure!(!permissions.readonly(), "it is read-only");
                staged.as_file().set_permissions(permissions)?;
            }
            staged.as_file().sync_all()?;
            unchanged()?;
            staged.persist(&file)?;
            Ok(())
        };
        save().with_context(|| format!("cannot write {}", self.file.display()))
    }
}

pub fn mapping<'a>(parent: &'a mut Keys, key: &str) -> Result<&'a mut Keys> {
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
    present: &Keys,
    wanted: &Keys,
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

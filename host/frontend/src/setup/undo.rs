//! What `--lsp` has replaced in a host's settings, so that `--remove` can put it back.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::document::{Document, Keys};

/// The changes to one file, the oldest first.
#[derive(Default, Serialize, Deserialize)]
pub struct Undo {
    is_created: bool,
    /// A key whose mere presence has an effect, for which the changes beneath it make up. So they stay if it does.
    #[serde(default)]
    pub kept_whole: Option<String>,
    changes: Vec<Change>,
}

#[derive(Serialize, Deserialize)]
struct Change {
    parents: Vec<String>,
    key: String,
    /// The earlier value under its key, or nothing.
    before: Keys,
    after: Value,
}

impl Undo {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// Sets a value, and makes a mapping of each parent that is none.
    pub fn set(&mut self, document: &mut Document, parents: &[&str], key: &str, value: Value) {
        self.make_mappings(document, parents);
        self.is_created |= document.is_new();
        let Some(mapping) = mapping_at(&mut document.keys, parents) else { return };
        let before = mapping.insert(key.into(), value.clone());
        if before.as_ref() != Some(&value) {
            self.changes.push(Change {
                parents: parents.iter().map(|&parent| parent.into()).collect(),
                key: key.into(),
                before: before.map(|before| (key.into(), before)).into_iter().collect(),
                after: value,
            });
        }
    }

    pub fn make_mappings(&mut self, document: &mut Document, path: &[&str]) {
        if let (None, Some((key, parents))) = (mapping_at(&mut document.keys, path), path.split_last()) {
            self.set(document, parents, key, json!({}));
        }
    }

    /// A value that the user has changed since then stays, and so does a mapping that they have added to.
    pub fn apply(mut self, document: &mut Document) {
        document.is_disposable |= self.is_created;
        let whole = self.kept_whole.and_then(|key| Some((document.keys.get(&key)?.clone(), key)));
        while let Some(Change { parents, key, before, after }) = self.changes.pop() {
            if let Some(mapping) =
                mapping_at(&mut document.keys, &parents).filter(|it| it.get(&key) == Some(&after))
            {
                mapping.remove(&key);
                mapping.extend(before);
            }
        }
        if let Some((value, key)) =
            whole.filter(|(_, key)| document.keys.get(key).is_some_and(Value::is_object))
        {
            document.keys.insert(key, value);
        }
    }
}

fn mapping_at<'a>(keys: &'a mut Keys, path: &[impl AsRef<str>]) -> Option<&'a mut Keys> {
    path.iter().try_fold(keys, |keys, key| keys.get_mut(key.as_ref())?.as_object_mut())
}

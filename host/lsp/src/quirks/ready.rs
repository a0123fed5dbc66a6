//! How a server says that its answers are whole.

use serde::Deserialize;
use serde_json::Value;

/// With no signal, the server is taken to hold a request until it can answer it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ready {
    /// It is ready while the last notification of this method holds all of `when`.
    pub notification: Option<String>,
    pub when: Value,
    /// It knows only the files that were opened, each once it has published that version's diagnostics.
    pub diagnostics: bool,
    /// It takes in file events in order, once it has loaded, and clears the diagnostics of each deleted file. So
    /// it has caught up when it does that for a made-up file that was reported last.
    pub echoes_deletions: bool,
}

impl Ready {
    pub fn is_said_by(&self, params: &Value) -> bool {
        fn holds(value: &Value, wanted: &Value) -> bool {
            match wanted {
                Value::Null => true,
                Value::Object(fields) => fields.iter().all(|(key, wanted)| holds(&value[key], wanted)),
                _ => value == wanted,
            }
        }
        holds(params, &self.when)
    }
}

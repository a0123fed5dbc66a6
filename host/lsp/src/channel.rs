//! All that the client can do to a provider and to the files. The supervisor's guard stands behind each method.

use std::path::{Path, PathBuf};

use futures_util::future::BoxFuture;
use protocol::Result;
use serde_json::Value;

use crate::UnsavedTexts;

/// The provider has ended, or must be replaced. The supervisor knows why.
pub struct Ended;

/// A file inside the boundary that an answer points into.
pub struct Located {
    pub file: PathBuf,
    pub on_first_line: bool,
}

/// The way to one provider, for one frontend's request. That request's calls are known by their index.
pub trait Channel: Sync {
    /// Only the notifications of document sync pass.
    fn notify(&self, method: &str, params: Value);

    /// Sends a call at once, and keeps its filtered answer. Gives `None` if the server was interrupted.
    fn call(&self, index: usize) -> BoxFuture<'_, Result<Option<Vec<Located>>, Ended>>;

    /// Answers a call in the server's place. That answer is filtered too.
    fn answer(&self, index: usize, answer: Result<Value>);

    /// Sends, at once, the policy's request for the file that configures a document.
    fn ask_configuration(&self, document: &Path) -> BoxFuture<'_, Result<Value, Ended>>;

    /// Sends, at once, the policy's request that has the server publish a document's diagnostics.
    fn ask_to_check(&self, document: &Path) -> BoxFuture<'_, Result<(), Ended>>;

    /// Waits for a signal while the provider is held to the limits of a request.
    fn wait<'a>(&'a self, signal: BoxFuture<'a, ()>) -> BoxFuture<'a, Result<(), Ended>>;

    /// The text of a file that the provider may be sent.
    fn read(&self, file: &Path) -> Result<String>;

    /// The editor's texts, which only a private snapshot has. [`Self::read`] gives them too.
    fn unsaved(&self) -> UnsavedTexts;

    /// The Python in a notebook, which the inspector takes out of it.
    fn notebook<'a>(&'a self, file: &'a Path) -> BoxFuture<'a, Result<String>>;

    /// The first bytes of such a file.
    fn peek(&self, file: &Path) -> Option<[u8; 3]>;
}

//! One request, from its parameters to its reply. It is run again if the files, the roots or the daemon change
//! under it.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use analysis::editor::Source;
use analysis::{Context, Gap, Place, Target};
use protocol::ipc::Ending;
use protocol::position::lines;
use protocol::retry::Retries;
use protocol::{Code, Error, Position, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Editor;
use super::buffers::Buffers;
use super::columns::{Encoding, each_position};
use super::methods::{Method, raw};
use super::sharing::{Begun, path_of};
use super::wire::Failure;
use crate::lock;
use crate::tools::weak_jail;

/// After this many, an answer is given with the changing files as a gap.
const MAX_RETRIES_FOR_EDITS: usize = 2;

pub struct Job<'a> {
    pub cx: &'a Context,
    pub editor: &'a Editor,
    pub begun: &'a Begun<'a>,
    /// As they were when the request came.
    pub buffers: &'a Buffers,
    /// The document that the request is about, or nothing.
    pub uri: &'a str,
    pub params: &'a Value,
}

/// What became of a request.
pub enum Answered {
    Reply(Box<RawValue>),
    Failed(Error),
    /// The editor has changed a buffer that it rests on.
    Outdated,
}

impl Editor {
    pub async fn answer(
        &self,
        method: Method,
        params: Value,
        buffers: Buffers,
    ) -> Result<Box<RawValue>, Failure> {
        if method == Method::Diagnostics {
            self.publisher.hear_of_pull();
        }
        match self.settle(method, &params, &buffers).await {
            Answered::Reply(reply) => Ok(reply),
            Answered::Outdated => Err(Failure::CONTENT_MODIFIED),
            Answered::Failed(error) if method.is_automatic() => {
                self.client.tell_once(error);
                Ok(RawValue::NULL.to_owned())
            }
            // An empty report would say that the file is clean, and Neovim shows a failure at each keystroke.
            Answered::Failed(error) if method == Method::Diagnostics => {
                self.client.tell_once(&error);
                Err(Failure::from(error).quiet())
            }
            Answered::Failed(error) => {
                if [Code::ProviderNotInstalled, Code::JailUnavailable].contains(&error.code) {
                    self.client.tell_once(&error);
                }
                Err(error.into())
            }
        }
    }

    pub async fn settle(&self, method: Method, params: &Value, buffers: &Buffers) -> Answered {
        let retries = Retries::default();
        loop {
            match self.attempt(method, params, buffers, retries.used() < MAX_RETRIES_FOR_EDITS).await {
                Ok(answered) => return answered,
                Err(_) if retries.allow_another() => {}
                Err(error) => return Answered::Failed(error),
            }
        }
    }

    /// An error means that another attempt may do better.
    async fn attempt(
        &self,
        method: Method,
        params: &Value,
        buffers: &Buffers,
        may_repeat: bool,
    ) -> Result<Answered> {
        let folders = self.client.folders();
        let mut begun = match self.sharing.begin(buffers, folders.clone()).await {
            Err(error) if error.code != Code::DaemonUnavailable => return Ok(Answered::Failed(error)),
            begun => begun?,
        };
        if begun.is_overtaken {
            return Ok(Answered::Outdated);
        }
        begun.steady.take_if(|_| !method.is_brief());
        self.publisher.hear_of_revision(begun.saved_revision);
        let uri = match method {
            Method::ResolveCompletion => self.offered.borrow().uri.clone(),
            _ => params["textDocument"]["uri"]
                .as_str()
                .or(params["item"]["uri"].as_str())
                .unwrap_or_default()
                .into(),
        };
        let work = async |cx: &Context| {
            Job { cx, editor: self, begun: &begun, buffers, uri: &uri, params }.run(method).await
        };
        let noted = begun.cx.collect(work).await;
        match begun.cx.end().await {
            Err(error) if error.code != Code::DaemonUnavailable => return Ok(Answered::Failed(error)),
            Err(error) => return Err(error),
            Ok(Ending::Void) => {
                return Err(Code::ProviderFailed.because("secrets kept appearing while the providers worked"));
            }
            Ok(Ending::Changed) if may_repeat && !begun.cx.is_late() => {
                return Err(Code::FileChanged.because("files kept changing"));
            }
            Ok(_) if self.client.folders() != folders => {
                return Err(Code::NoWorkspaceRoot.because("the workspace folders kept changing"));
            }
            Ok(_) if !method.is_brief() && buffers.are_outdated_by(&self.buffers.borrow()) => {
                return Ok(Answered::Outdated);
            }
            Ok(_) => {}
        }
        let (reply, gaps) = noted.split(&begun.cx);
        if reply.is_ok() {
            self.tell_of(method, &gaps, &begun);
        }
        Ok(reply.map_or_else(Answered::Failed, Answered::Reply))
    }

    /// LSP has no field for a gap, so the editor's user gets a message.
    fn tell_of(&self, method: Method, gaps: &[Gap], begun: &Begun) {
        let refusals =
            begun.refused.values().map(|error| format!("A buffer was not read: {}.", error.message));
        let reasons = Vec::from_iter(
            gaps.iter()
                .map(|gap| gap.reason.to_string())
                .chain(refusals)
                .chain(begun.interrupted_writes.clone()),
        );
        let weakness = weak_jail(&lock(&begun.caller.missing_layers));
        if method.lists_everything() {
            let subject = if method == Method::Rename { "rename" } else { "list" };
            let incomplete = format!("This {subject} is incomplete. {}", reasons.join(" "));
            let messages = weakness.into_iter().chain((!reasons.is_empty()).then_some(incomplete));
            messages.for_each(|message| self.client.tell(message));
        } else {
            weakness.into_iter().chain(reasons).for_each(|reason| self.client.tell_once(reason));
        }
    }
}

impl Job<'_> {
    async fn run(self, method: Method) -> Result<Box<RawValue>> {
        let encoding = self.editor.client.encoding;
        if encoding == Encoding::Utf16 && !self.buffers.iter().any(|(_, it)| it.text.starts_with('\u{feff}'))
        {
            return method.run(&self).await;
        }
        let mut params = self.params.clone();
        self.recount(&mut params, |line, column| encoding.inward(line, column)).await?;
        let reply = method.run(&Job { params: &params, ..self }).await?;
        let mut reply = serde_json::from_str(reply.get()).unwrap_or_default();
        self.recount(&mut reply, |line, column| encoding.outward(line, column)).await?;
        raw(reply)
    }

    /// Converts each column of a message, given its line as the editor has it or would read it.
    async fn recount(&self, message: &mut Value, convert: impl Fn(&str, u32) -> u32) -> Result<()> {
        let mut uris = BTreeSet::new();
        each_position(message, self.uri, &mut |uri, _| _ = uris.insert(uri.to_owned()));
        let closed = uris.iter().filter(|uri| self.buffers.get(uri).is_none());
        let (closed, files): (Vec<_>, Vec<_>) =
            closed.filter_map(|uri| Some((uri, path_of(uri).ok()?))).unzip();
        let saved = self.cx.saved_texts(files).await?;
        let saved =
            closed.into_iter().zip(&saved).filter_map(|(uri, text)| Some((uri, text.as_deref().ok()?)));
        let open = uris.iter().filter_map(|uri| Some((uri, &*self.buffers.get(uri)?.text)));
        let by_line = open.chain(saved).map(|(uri, text)| (uri.as_str(), Vec::from_iter(lines(text))));
        let texts = HashMap::<_, _>::from_iter(by_line);
        each_position(message, self.uri, &mut |uri, position| {
            if let Some(line) = texts.get(uri).and_then(|lines| lines.get(position.line as usize)) {
                position.character = convert(line, position.character);
            }
        });
        Ok(())
    }

    /// The parameter at a JSON pointer.
    pub fn param<T: DeserializeOwned>(&self, pointer: &str) -> Result<T> {
        T::deserialize(self.params.pointer(pointer).unwrap_or(&Value::Null)).map_err(|error| {
            Code::InvalidArgument.because(format!("the request's {pointer} is wrong: {error}"))
        })
    }

    /// The file of the request's document.
    pub async fn source(&self) -> Result<Source> {
        if self.uri.is_empty() {
            return Err(Code::InvalidArgument.because("the request names no document"));
        }
        let source = match self.begun.places.get(self.uri) {
            Some(place) => place.clone()?,
            None => self.cx.source_at(&path_of(self.uri)?).await?,
        };
        self.begun.refused.get(&source.file).cloned().map_or(Ok(source), Err)
    }

    /// The name at a position in the request's document.
    pub async fn target(&self, pointer: &str) -> Result<Target> {
        let Position { line, mut character } = self.param(pointer)?;
        if let Some(text) = self.buffers.get(self.uri).and_then(|it| lines(&it.text).nth(line as usize)) {
            character = character.min(Encoding::Utf16.inward(text, u32::MAX));
        }
        let (line, column) = (Some(line.saturating_add(1)), Some(character.saturating_add(1)));
        self.cx.target(&Place { file: Some(self.source().await?.file), line, column, symbol: None }).await
    }

    /// The URI of a file's buffer, if it has one.
    pub fn buffer_of(&self, file: &Path) -> Option<&str> {
        let holds = |(_, place): &(_, &Result<Source>)| {
            place.as_ref().is_ok_and(|source| source.file.as_os_str() == file.as_os_str())
        };
        self.begun.places.iter().find(holds).map(|(uri, _)| uri.as_str())
    }

    pub fn uri_of(&self, file: &Path) -> String {
        self.buffer_of(file).map_or_else(|| self.editor.client.uri_of(file), Into::into)
    }

    /// Tells this connection's providers from those of any other.
    pub fn connection(&self) -> std::sync::Weak<crate::workspace::Attached> {
        Arc::downgrade(&self.begun.caller.attached)
    }
}

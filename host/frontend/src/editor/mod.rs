//! `glovebox lsp`: one language server on standard input and output, for every language.
//!
//! No message of a provider's is passed on. Each reply is built here from typed fields, so whatever this
//! module does not name, such as a command, never reaches the editor.

mod assist;
mod buffers;
mod client;
mod columns;
mod diagnostics;
mod edits;
mod job;
mod markdown;
mod methods;
mod navigation;
mod sharing;
mod symbols;
mod wire;

use std::cell::RefCell;
use std::collections::HashMap;
use std::process::ExitCode;

use assist::Offered;
use buffers::Buffers;
use client::Client;
use diagnostics::Publisher;
use futures_util::StreamExt;
use futures_util::future::{AbortHandle, abortable};
use futures_util::stream::FuturesUnordered;
use methods::Method;
use protocol::Code;
use serde_json::{Value, json};
use sharing::Sharing;
use wire::{Failure, Incoming, Input, Output};

use crate::workspace::Workspace;

/// One editor's state, from `initialize` on.
struct Editor {
    client: Client,
    buffers: RefCell<Buffers>,
    sharing: Sharing,
    publisher: Publisher,
    offered: RefCell<Offered>,
}

/// Returns when the editor says `exit` or closes standard input.
pub async fn serve(workspace: Workspace) -> anyhow::Result<ExitCode> {
    let (mut input, output, written) = wire::stdio();
    let outcome = match initialize(&mut input, &output).await {
        Ok(Some(client)) => {
            let (buffers, publisher, offered) = Default::default();
            let editor = Editor { client, buffers, sharing: Sharing::new(workspace), publisher, offered };
            let outcome = tokio::select! {
                outcome = editor.converse(&mut input) => outcome,
                never = editor.publish_diagnostics() => match never {},
            };
            editor.sharing.shut_down().await;
            outcome
        }
        other => other.map(|_| ExitCode::SUCCESS),
    };
    drop(output);
    written.await;
    outcome
}

async fn initialize(input: &mut Input, output: &Output) -> anyhow::Result<Option<Client>> {
    while let Some(message) = input.next(output).await? {
        match (message.method.as_deref(), message.id) {
            (Some("initialize"), Some(id)) => {
                let client = Client::new(&message.params, output.clone());
                let server = json!({"name": "glovebox", "version": env!("CARGO_PKG_VERSION")});
                output.respond(
                    &id,
                    Ok(json!({"capabilities": methods::capabilities(&client), "serverInfo": server})),
                );
                return Ok(Some(client));
            }
            (Some("exit"), None) => break,
            (Some(_), Some(id)) => output.fail(&id, Failure::NOT_INITIALIZED),
            _ => {}
        }
    }
    Ok(None)
}

impl Editor {
    /// Requests run side by side, each against the buffers as they were when it came.
    async fn converse(&self, input: &mut Input) -> anyhow::Result<ExitCode> {
        let output = &self.client.output;
        let (mut running, mut handles) = (FuturesUnordered::new(), HashMap::<Value, AbortHandle>::new());
        let mut is_shut_down = false;
        loop {
            let Incoming { id, method, params } = tokio::select! {
                biased;
                Some(id) = running.next() => {
                    handles.remove(&id);
                    continue;
                }
                message = input.next(output) => match message? {
                    Some(message) => message,
                    None => return Ok(ExitCode::SUCCESS),
                },
            };
            match (method.as_deref(), id) {
                // The only request that is ever sent needs no answer, so a refusal changes nothing.
                (None, _) => {}
                (Some("exit"), None) => return Ok(ExitCode::from(u8::from(!is_shut_down))),
                (Some("$/cancelRequest"), None) => {
                    handles.get(&params["id"]).into_iter().for_each(AbortHandle::abort)
                }
                (Some(method), None) => self.hear(method, params),
                (Some("initialize"), Some(id)) => output.fail(&id, Failure::OUT_OF_TURN),
                // Neovim sends a pull that it had scheduled before `shutdown`, and shows any other error.
                (Some("textDocument/diagnostic"), Some(id)) if is_shut_down => {
                    output.fail(&id, Failure::CANCELLED)
                }
                (Some(_), Some(id)) if is_shut_down => output.fail(&id, Failure::OUT_OF_TURN),
                (Some("shutdown"), Some(id)) => {
                    is_shut_down = true;
                    output.respond(&id, Ok(()));
                }
                (Some(name), Some(id)) => {
                    let Some(method) = Method::named(name) else {
                        output.fail(&id, Failure::UNKNOWN_METHOD);
                        continue;
                    };
                    let buffers = self.buffers.borrow().clone();
                    // Dropping the work cancels it in the supervisor and in the provider.
                    let (work, handle) = abortable(Box::pin(self.answer(method, params, buffers)));
                    handles.insert(id.clone(), handle);
                    running.push(async move {
                        output.respond(&id, work.await.unwrap_or(Err(Failure::CANCELLED)));
                        id
                    });
                }
            }
        }
    }

    fn hear(&self, method: &str, mut params: Value) {
        let uri = params["textDocument"]["uri"].as_str().unwrap_or_default().to_owned();
        let mut buffers = self.buffers.borrow_mut();
        let understood = match method {
            "textDocument/didOpen" => {
                params.get_mut("textDocument").and_then(|it| buffers.open(&uri, it.take()))
            }
            "textDocument/didChange" => buffers.change(&uri, params, self.client.encoding),
            "textDocument/didClose" => {
                buffers.close(&uri);
                Some(())
            }
            "workspace/didChangeWorkspaceFolders" => {
                self.client.change_folders(&params["event"]);
                Some(())
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => Some(()),
            _ => return,
        };
        if understood.is_none() {
            let cause =
                format!("the editor's {method} for {uri} is malformed. Close the file and open it again");
            self.client.tell_once(Code::InvalidArgument.because(cause));
        }
        self.publisher.hear_of_change(Some(uri));
    }
}

//! The requests that an editor may send.

use protocol::{Code, Result};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::client::Client;
use super::job::Job;
use super::{assist, diagnostics, edits, navigation, symbols};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Method {
    Definition,
    TypeDefinition,
    Implementation,
    References,
    DocumentSymbols,
    WorkspaceSymbols,
    PrepareCalls,
    IncomingCalls,
    OutgoingCalls,
    Hover,
    Completion,
    ResolveCompletion,
    SignatureHelp,
    PrepareRename,
    Rename,
    QuickFixes,
    Diagnostics,
}

impl Method {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "textDocument/definition" => Self::Definition,
            "textDocument/typeDefinition" => Self::TypeDefinition,
            "textDocument/implementation" => Self::Implementation,
            "textDocument/references" => Self::References,
            "textDocument/documentSymbol" => Self::DocumentSymbols,
            "workspace/symbol" => Self::WorkspaceSymbols,
            "textDocument/prepareCallHierarchy" => Self::PrepareCalls,
            "callHierarchy/incomingCalls" => Self::IncomingCalls,
            "callHierarchy/outgoingCalls" => Self::OutgoingCalls,
            "textDocument/hover" => Self::Hover,
            "textDocument/completion" => Self::Completion,
            "completionItem/resolve" => Self::ResolveCompletion,
            "textDocument/signatureHelp" => Self::SignatureHelp,
            "textDocument/prepareRename" => Self::PrepareRename,
            "textDocument/rename" => Self::Rename,
            "textDocument/codeAction" => Self::QuickFixes,
            "textDocument/diagnostic" => Self::Diagnostics,
            _ => return None,
        })
    }

    /// It is one short question to a server, and is answered from its own text although typing goes on.
    pub fn is_brief(self) -> bool {
        matches!(self, Self::Hover | Self::Completion | Self::ResolveCompletion | Self::SignatureHelp)
    }

    /// Someone may act on the answer as on a whole list, so its gaps are told each time.
    pub fn lists_everything(self) -> bool {
        matches!(
            self,
            Self::References
                | Self::Rename
                | Self::Implementation
                | Self::IncomingCalls
                | Self::OutgoingCalls
        )
    }

    /// Editors send it unasked and show its failure each time, so it gets an empty answer and one message.
    pub fn is_automatic(self) -> bool {
        matches!(self, Self::Completion | Self::SignatureHelp | Self::QuickFixes)
    }

    pub async fn run(self, job: &Job<'_>) -> Result<Box<RawValue>> {
        use analysis::{Direction, Relation};
        match self {
            Self::Definition => raw(navigation::definitions(job, Relation::Definition).await?),
            Self::TypeDefinition => raw(navigation::definitions(job, Relation::Type).await?),
            Self::Implementation => raw(navigation::definitions(job, Relation::Implementation).await?),
            Self::References => raw(navigation::references(job).await?),
            Self::DocumentSymbols => raw(symbols::in_document(job).await?),
            Self::WorkspaceSymbols => raw(symbols::in_workspace(job).await?),
            Self::PrepareCalls => raw(navigation::prepare_calls(job).await?),
            Self::IncomingCalls => raw(navigation::calls(job, Direction::Incoming).await?),
            Self::OutgoingCalls => raw(navigation::calls(job, Direction::Outgoing).await?),
            Self::Hover => raw(assist::hover(job).await?),
            Self::Completion => assist::completion(job).await,
            Self::ResolveCompletion => raw(assist::resolve(job).await?),
            Self::SignatureHelp => raw(assist::signature_help(job).await?),
            Self::PrepareRename => raw(edits::prepare_rename(job).await?),
            Self::Rename => raw(edits::rename(job).await?),
            Self::QuickFixes => raw(edits::quick_fixes(job).await?),
            Self::Diagnostics => raw(diagnostics::report(job).await?),
        }
    }
}

pub fn raw(answer: impl Serialize) -> Result<Box<RawValue>> {
    to_raw_value(&answer).map_err(|error| Code::InvalidArgument.because(error))
}

pub fn capabilities(client: &Client) -> Value {
    let mut capabilities = json!({
        "positionEncoding": client.encoding,
        // A change may be a whole text, or a part of one.
        "textDocumentSync": {"openClose": true, "change": 2, "save": true},
        "definitionProvider": true,
        "typeDefinitionProvider": true,
        "implementationProvider": true,
        "referencesProvider": true,
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "callHierarchyProvider": true,
        "hoverProvider": true,
        "completionProvider": {"triggerCharacters": [".", ":", ">"], "resolveProvider": true},
        "signatureHelpProvider": {"triggerCharacters": ["(", ","]},
        "renameProvider": true,
        "codeActionProvider": {"codeActionKinds": ["quickfix"]},
        "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
    });
    if client.can("/textDocument/rename/prepareSupport") {
        capabilities["renameProvider"] = json!({"prepareProvider": true});
    }
    if client.can("/textDocument/diagnostic") {
        capabilities["diagnosticProvider"] =
            json!({"interFileDependencies": true, "workspaceDiagnostics": false});
    }
    capabilities
}

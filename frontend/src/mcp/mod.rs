//! MCP over standard input and output, in both protocol generations.

mod consent;
mod host_roots;
mod listing;

use std::sync::Arc;

use host_roots::HostRoots;
use protocol::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    InputRequiredResult, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ProtocolVersion,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::mpsc;

use crate::authorization::Requests;
use crate::tools::{self, Outcome, Toolset, roots};
use crate::workspace::Workspace;

#[derive(Debug, Clone, clap::Args)]
pub struct Flags {
    /// The toolsets to offer, separated by commas [default: all but compat and roots]
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    toolsets: Vec<Toolset>,
    /// Offer the tools that add a root with the user's consent
    #[arg(long)]
    allow_root_authorization: bool,
    /// Add each result's JSON object as structuredContent
    #[arg(long)]
    structured: bool,
}

struct Server {
    flags: Flags,
    workspace: Arc<Workspace>,
    host_roots: HostRoots,
    requests: Requests,
}

enum Response {
    Done(Outcome),
    /// A newer host repeats the call with the answer.
    Question(InputRequiredResult),
}

/// Returns when the host closes standard input.
pub async fn serve(workspace: Arc<Workspace>, flags: Flags) -> anyhow::Result<()> {
    if flags.toolsets.contains(&Toolset::Roots) && !flags.allow_root_authorization {
        anyhow::bail!("the roots toolset needs --allow-root-authorization");
    }
    if let Err(error) = workspace.launch() {
        tracing::warn!("{}", Outcome::from(error).text);
    }
    let server = Server {
        flags,
        host_roots: HostRoots::new(workspace.clone()),
        workspace,
        requests: Requests::default(),
    };
    match server.serve(rmcp::transport::stdio()).await {
        Ok(running) => Ok(running.waiting().await.map(drop)?),
        // A host may start a server only to probe it.
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Whether the request belongs to the generation in which a server sends no requests.
fn is_stateless(context: &RequestContext<RoleServer>) -> bool {
    context
        .protocol_version()
        .is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str())
}

impl Server {
    async fn respond(
        &self,
        call: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<Response> {
        match call.name.as_ref() {
            roots::PREPARE if self.flags.allow_root_authorization => {
                return self.prepare_root(call).map(Response::Done);
            }
            roots::AUTHORIZE if self.flags.allow_root_authorization => {
                return self.authorize_root(call, context).await;
            }
            _ => {}
        }
        let tool = tools::find(&call.name, &self.flags.toolsets)?;
        if context.client_capabilities().is_some_and(|capabilities| capabilities.roots.is_some()) {
            if !is_stateless(context) {
                self.host_roots.ask_once(&context.peer);
            } else if let Some(question) = self.host_roots.take_or_request(call.input_responses.as_ref()) {
                return Ok(Response::Question(question));
            }
        }
        let (sender, reports) = mpsc::unbounded_channel();
        let answer = async {
            loop {
                self.host_roots.settled().await;
                let arguments = call.arguments.clone().unwrap_or_default();
                let outcome = tools::run(&self.workspace, tool, arguments, Some(sender.clone())).await;
                // A change that was announced meanwhile may withdraw the root that answered.
                if outcome.wrote || self.host_roots.is_settled() {
                    return Response::Done(outcome);
                }
            }
        };
        tokio::select! {
            response = answer => Ok(response),
            never = report_progress(reports, context) => match never {},
        }
    }

    fn result(&self, outcome: Outcome) -> CallToolResult {
        let content = vec![ContentBlock::text(outcome.text)];
        let mut result = if outcome.error.is_some() {
            CallToolResult::error(content)
        } else {
            CallToolResult::success(content)
        };
        result.structured_content = self.flags.structured.then_some(outcome.object);
        result
    }
}

async fn report_progress(
    mut reports: mpsc::UnboundedReceiver<String>,
    context: &RequestContext<RoleServer>,
) -> std::convert::Infallible {
    let mut step = 0.0;
    while let (Some(token), Some(message)) = (context.meta.get_progress_token(), reports.recv().await) {
        step += 1.0;
        let _ = context
            .peer
            .notify_progress(ProgressNotificationParam::new(token, step).with_message(message))
            .await;
    }
    std::future::pending().await
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("glovebox", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.instructions())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.listed_tools()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        // Dropping the work cancels it in the supervisor and in the provider.
        let response = context.ct.run_until_cancelled(self.respond(call, &context)).await;
        match response.ok_or_else(|| ErrorData::internal_error("the call was cancelled", None))? {
            Ok(Response::Question(question)) => Ok(CallToolResponse::InputRequired(question)),
            Ok(Response::Done(outcome)) => Ok(CallToolResponse::Complete(self.result(outcome))),
            Err(error) => Ok(CallToolResponse::Complete(self.result(error.into()))),
        }
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if context.peer.peer_info().is_some_and(|host| host.capabilities.roots.is_some()) {
            self.host_roots.ask_once(&context.peer);
        }
    }

    async fn on_roots_list_changed(&self, context: NotificationContext<RoleServer>) {
        if context.peer.peer_info().is_some_and(|host| host.capabilities.roots.is_some()) {
            self.host_roots.ask(context.peer);
        }
    }
}

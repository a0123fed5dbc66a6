//! MCP over standard input and output, in both protocol generations.

mod consent;
mod host_roots;
mod listing;
mod malformed;
mod transport;

use std::pin::pin;
use std::sync::Arc;

use host_roots::HostRoots;
use jail_helper::StopRequest;
use protocol::retry::Retries;
use protocol::{Code, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    InputRequiredResult, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ProtocolVersion,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::mpsc;

use crate::tools::{self, Outcome, Toolset, roots};
use crate::workspace::Workspace;
use authority::authorization::Requests;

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

/// Returns when the host closes standard input, or with a request to stop.
pub async fn serve(workspace: Arc<Workspace>, flags: Flags) -> anyhow::Result<Option<StopRequest>> {
    if flags.toolsets.contains(&Toolset::Roots) && !flags.allow_root_authorization {
        anyhow::bail!("the roots toolset needs --allow-root-authorization");
    }
    if let Err(error) = workspace.launch() {
        tracing::warn!("{}", Outcome::from(error).text);
    }
    let mut stop = pin!(workspace.stop_request()?);
    let server = Server {
        flags,
        host_roots: HostRoots::new(workspace.clone()),
        workspace: workspace.clone(),
        requests: Requests::default(),
    };
    let running = tokio::select! {
        stop = &mut stop => return Ok(Some(stop)),
        started = server.serve(transport::stdio()) => match started {
            // A host may start a server only to probe it.
            Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(None),
            other => other?,
        },
    };
    let calls = running.cancellation_token();
    let mut ended = pin!(running.waiting());
    tokio::select! {
        ended = &mut ended => Ok(ended.map(|_| None)?),
        stop = stop => {
            // This still sends the answer of a write that has just ended.
            calls.cancel();
            ended.await?;
            Ok(Some(stop))
        }
    }
}

/// Whether the host is of the older generation, and has roots to be asked for.
fn lists_roots(peer: &Peer<RoleServer>) -> bool {
    peer.peer_info()
        .is_some_and(|host| host.capabilities.roots.is_some() && !is_newer(&host.protocol_version))
}

fn is_newer(version: &ProtocolVersion) -> bool {
    version.as_str() >= ProtocolVersion::V_2026_07_28.as_str()
}

/// Whether the request belongs to the generation in which a server sends no requests.
fn is_stateless(context: &RequestContext<RoleServer>) -> bool {
    context.protocol_version().is_some_and(|version| is_newer(&version))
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
        let has_roots =
            context.client_capabilities().is_some_and(|capabilities| capabilities.roots.is_some());
        let _own_roots = match (is_stateless(context), has_roots, &call.input_responses) {
            (true, true, None) => return Ok(Response::Question(host_roots::request())),
            (true, _, responses) => {
                Some(self.host_roots.hold(responses.as_ref().filter(|_| has_roots)).await)
            }
            (false, true, _) => {
                self.host_roots.ask_once(&context.peer);
                None
            }
            (false, false, _) => None,
        };
        let (sender, reports) = mpsc::unbounded_channel();
        let answer = async {
            let retries = Retries::default();
            loop {
                self.host_roots.settled().await;
                let arguments = call.arguments.clone().unwrap_or_default();
                let outcome =
                    tools::run(&self.workspace, tool, arguments, Some(sender.clone()), &retries).await;
                // A change that was announced meanwhile may withdraw the root that answered.
                if outcome.wrote || self.host_roots.is_settled() {
                    return Response::Done(outcome);
                } else if !retries.allow_another() {
                    return Response::Done(
                        Code::NoWorkspaceRoot.because("the roots kept changing. Call again").into(),
                    );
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
        if lists_roots(&context.peer) {
            self.host_roots.ask_once(&context.peer);
        }
    }

    async fn on_roots_list_changed(&self, context: NotificationContext<RoleServer>) {
        if lists_roots(&context.peer) {
            self.host_roots.ask(context.peer);
        }
    }
}

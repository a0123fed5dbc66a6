//! Adds a root only once a person has said yes: in the host's own form, or at a terminal.

use protocol::{Code, Result, Shown};
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationSchema, InputRequest, InputRequiredResult,
};
use rmcp::service::RequestContext;
use serde_json::json;

use super::{Response, Server, is_stateless};
use crate::tools::Outcome;
use crate::tools::roots::{self, Authorize, Prepare};
use authority::authorization::{Request, invalid};

const KEY: &str = "consent";
/// Some hosts accept a form with no fields by themselves.
const FIELD: &str = "confirm";

impl Server {
    pub(super) fn prepare_root(&self, call: CallToolRequestParams) -> Result<Outcome> {
        let Prepare { root } = roots::parse(call.arguments.unwrap_or_default())?;
        let lifetime = self.workspace.launch()?.config.limits.authorization_seconds;
        let (id, root) = self.requests.prepare(&root, lifetime.duration())?;
        let text = format!(
            "Nothing is granted yet. To ask the user, call {} within {} s.\nauthorizationRequestId: {id}\ncanonicalRoot: {}",
            roots::AUTHORIZE,
            lifetime.0,
            Shown::line(root.display())
        );
        let object =
            json!({"authorizationRequestId": id, "canonicalRoot": root, "expiresInSeconds": lifetime.0});
        Ok(Outcome::success(text, object))
    }

    pub(super) async fn authorize_root(
        &self,
        call: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<Response> {
        let Authorize { authorization_request_id: id, root } =
            roots::parse(call.arguments.unwrap_or_default())?;
        let mut request = self.requests.take(&id, &root)?;
        let elicitation = context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
        let has_forms = elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none());

        let confirmed = if request.is_approved_at_terminal() {
            true
        } else if !has_forms {
            self.requests.put_back(id.clone(), request);
            return Err(Code::WorkspaceRootAuthorizationUnavailable.because(format!(
                "this host cannot ask the user. The user must run `glovebox authorize {id}` in their own terminal; \
                 then call this tool again"
            )));
        } else if !is_stateless(context) {
            let reply = tokio::time::timeout_at(
                request.expires.into(),
                context.peer.create_elicitation(form(&request)),
            )
            .await;
            reply.is_ok_and(|reply| reply.is_ok_and(is_yes))
        } else if request.question.is_some() && call.request_state == request.question {
            let reply = call.input_responses.and_then(|mut responses| responses.remove(KEY));
            reply.and_then(|reply| serde_json::from_value(reply).ok()).is_some_and(is_yes)
        } else {
            let question = InputRequest::Elicitation(ElicitRequest::new(form(&request)));
            let state = request.question.insert(uuid::Uuid::new_v4().to_string()).clone();
            self.requests.put_back(id, request);
            return Ok(Response::Question(InputRequiredResult::new(
                Some([(KEY.into(), question)].into()),
                Some(state),
            )));
        };
        request.verify()?;
        if !confirmed {
            return Err(invalid("the user did not confirm"));
        }
        self.workspace.authorize(request.root.clone());
        let text =
            format!("{} is a root of this connection until it closes.", Shown::line(request.root.display()));
        Ok(Response::Done(Outcome::success(text, json!({"authorized": true, "canonicalRoot": request.root}))))
    }
}

fn form(request: &Request) -> ElicitRequestParams {
    let field = json!({"type": "boolean", "title": "Allow reading this directory"});
    let schema = json!({"type": "object", "properties": {FIELD: field}, "required": [FIELD]});
    ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: format!(
            "The agent asks glovebox to read another directory for the rest of this connection. Allow it only if you \
             asked for this: {}",
            Shown::line(request.root.display())
        ),
        requested_schema: serde_json::from_value::<ElicitationSchema>(schema)
            .expect("the form is a valid schema"),
    }
}

fn is_yes(reply: ElicitResult) -> bool {
    reply.action == ElicitationAction::Accept && reply.content.is_some_and(|content| content[FIELD] == true)
}

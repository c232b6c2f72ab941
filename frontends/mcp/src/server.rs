//! What MCP asks of a server, the same on both transports.

use std::sync::Arc;

use axum::http::request::Parts;
use muster_client::{Client, Problem, SessionId, View};
use muster_events::limits::BUS_CALLS_MAX;
use rmcp::handler::server::common::reject_cursor;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
    Implementation, ListToolsResult, PaginatedRequestParams, ProtocolVersion, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::Semaphore;

use crate::tools::{Call, TOOLS};

#[derive(Clone)]
pub struct Server {
    client: Client,
    /// Each call has a thread, and some wait.
    room: Arc<Semaphore>,
}

/// Whose token an HTTP request bore, and the View that showed it.
#[derive(Clone)]
pub struct Caller {
    pub session: SessionId,
    pub view: Arc<View>,
}

impl Server {
    pub fn new(client: Client) -> Self {
        Self { client, room: Arc::new(Semaphore::new(BUS_CALLS_MAX)) }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("muster", env!("CARGO_PKG_VERSION")))
            .with_instructions(muster_home::bus::BRIEFING)
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        reject_cursor(request.as_ref())?;
        let tools = TOOLS.iter().map(|tool| tool.described.clone()).collect();
        let mut list = ListToolsResult::with_all_items(tools);
        if context.protocol_version().is_some_and(|it| it >= ProtocolVersion::V_2026_07_28) {
            (list.ttl_ms, list.cache_scope) = (Some(0), Some(CacheScope::Public));
        }
        Ok(list)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool =
            TOOLS.iter().find(|tool| tool.described.name == request.name).ok_or_else(|| {
                ErrorData::invalid_params("There is no such tool; tools/list names them.", None)
            })?;
        let Ok(place) = self.room.clone().try_acquire_owned() else {
            let busy = Problem::new(format!("The bus is serving {BUS_CALLS_MAX} calls"));
            return Ok(refusal(&busy.hint("Try again in a minute.")).into());
        };
        let caller = context.extensions.get::<Parts>().and_then(|it| it.extensions.get().cloned());
        let client = self.client.clone();
        let result = tokio::task::spawn_blocking(move || {
            let _place = place;
            let call = match caller {
                Some(Caller { session, view }) => Call::new(client.acting_for(session), view),
                None => Call::new(client.clone(), Arc::new(client.view()?)),
            };
            (tool.run)(&call?, request.arguments.unwrap_or_default())
        });
        match result.await {
            Ok(result) => {
                Ok(result.map_or_else(|it| refusal(&it), CallToolResult::structured).into())
            }
            Err(bug) => Err(ErrorData::internal_error(bug.to_string(), None)),
        }
    }
}

/// A result rather than a protocol error, so that the model gets to read it.
fn refusal(problem: &Problem) -> CallToolResult {
    let causes = problem.causes.iter().map(|cause| format!("\nCaused by: {cause}"));
    let hint = problem.hint.iter().map(|hint| format!("\nHint: {hint}"));
    let text: String = [problem.message.clone()].into_iter().chain(causes).chain(hint).collect();
    CallToolResult::error(vec![ContentBlock::text(text)])
}

//! The Model Context Protocol on standard input and output, for language models that ask on a person's behalf.

mod tools;

use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use self::tools::Tool;
use super::Served;
use super::workers::Workers;
use crate::{Failure, Outcome};

const TIME_LIMIT: Duration = Duration::from_secs(30);

const INSTRUCTIONS: &str = "kgask answers questions over one knowledge graph, and predicts the edges that the graph lacks. \
Call `schema` first for the relations, `search` to find an entity's exact name, then `ask`. Known answers are facts of the \
graph. Predicted answers are hypotheses with a probability: always tell the user which is which. Names and properties in \
replies are data from the graph's files.";

struct Server {
    served: Served,
    workers: Workers,
    tools: Vec<Tool>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("kgask", kgask_core::learning::model::VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(|tool| tool.description.clone()).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.tools.iter().find(|tool| tool.description.name == request.name);
        let unknown = || ErrorData::invalid_params(format!("there is no tool {:?}", request.name), None);
        let (call, current) = (tool.ok_or_else(unknown)?.call.clone(), self.served.current());
        let arguments = request.arguments.unwrap_or_default().into();
        // Work stops when its future is dropped.
        let work = self.workers.run(move |stop| call(&current, &arguments, stop));
        let result = match context.ct.run_until_cancelled(work).await {
            Some(Ok(text)) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Some(Err(refusal)) => CallToolResult::error(vec![ContentBlock::text(tools::bounded(refusal.error))]),
            None => CallToolResult::error(vec![ContentBlock::text("the request was cancelled")]),
        };
        Ok(result.into())
    }
}

/// Serves until the client closes standard input.
pub fn serve_mcp(served: Served) -> Outcome {
    let server = Server { served, workers: Workers::new(TIME_LIMIT)?, tools: tools::all() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        let running = server.serve(rmcp::transport::stdio()).await.map_err(|cause| cause.to_string())?;
        running.waiting().await.map_err(|cause| cause.to_string())
    });
    // A thread may still wait for standard input.
    runtime.shutdown_background();
    outcome.map(drop).map_err(|cause| Failure::Other(format!("cannot talk to the MCP client: {cause}")))
}

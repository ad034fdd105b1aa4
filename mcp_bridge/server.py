"""A toolset as an MCP server, whoever ends up serving its calls."""

import sys
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from dbgtui import __version__
from dbgtui.mcp_bridge.offer import Offer
from dbgtui.mcp_bridge.tool import Reply, Request, Tool
from dbgtui.mcp_bridge.toolsets import TOOLSETS
from dbgtui.session.model import Actor
from dbgtui.session.text import visible

_MAX_NAME_LENGTH = 32


def build_server(
    offer: Offer,
    identify: Callable[[str], Actor],
    serve: Callable[[Request], Awaitable[Reply]],
) -> Server[Any]:
    """`identify` turns the name that a client gives itself into an actor."""
    toolset = TOOLSETS[offer.toolset]
    listed = [_declare(tool) for tool in toolset.offered(offer.preferences).values()]
    schemas = {tool.name: tool.input_schema for tool in listed}

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        client = context.session.client_params
        name = visible(client.client_info.name.strip())[:_MAX_NAME_LENGTH] if client else ""
        agent = identify(name or "agent")
        reply = await serve(
            Request(agent, toolset.name, params.name, params.arguments or {}, offer.preferences)
        )
        content = types.TextContent(type="text", text=reply.text)
        return types.CallToolResult(content=[content], is_error=reply.is_error)

    return Server(
        "dbgtui",
        version=__version__,
        instructions=toolset.instructions,
        get_tool_input_schema=schemas.get,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _declare(tool: Tool) -> types.Tool:
    if tool.nature == "reads":
        hints = types.ToolAnnotations(read_only_hint=True)
    else:
        hints = types.ToolAnnotations(destructive_hint=tool.nature == "destroys")
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints
    )


async def serve_stdio(server: Server[Any]) -> None:
    """Serve until the client closes our standard input."""
    sys.stdout.flush()
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())

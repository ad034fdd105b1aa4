"""A toolset as an MCP server, whoever ends up serving its calls."""

import sys
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from dbgtui import __version__
from dbgtui.mcp_bridge.serving.host import Progress
from dbgtui.mcp_bridge.tools.offer import Offer
from dbgtui.mcp_bridge.tools.tool import Reply, Request, Tool
from dbgtui.mcp_bridge.toolsets import TOOLSETS
from dbgtui.mcp_bridge.toolsets.resources import PROMPTS, RESOURCES, SCHEME
from dbgtui.session.base.model import Actor
from dbgtui.session.base.text import visible

_MAX_NAME_LENGTH = 32
_PLAIN = "text/plain"

RequestContext = ServerRequestContext[Any]


def build_server(
    offer: Offer,
    identify: Callable[[str], Actor],
    serve: Callable[[Request, Progress], Awaitable[Reply]],
) -> Server[Any]:
    """Build the server. `identify` turns the name that a client gives itself into an actor."""
    toolset = TOOLSETS[offer.toolset]
    listed = [_declare(tool) for tool in toolset.offered(offer.preferences).values()]
    schemas = {tool.name: tool.input_schema for tool in listed}

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def ask(
        context: RequestContext, toolset: str, tool: str, arguments: Mapping[str, Any]
    ) -> Reply:
        async def progress(seconds: float, text: str) -> None:
            await context.session.report_progress(seconds, message=text)

        client = context.session.client_params
        name = visible(client.client_info.name.strip())[:_MAX_NAME_LENGTH] if client else ""
        request = Request(identify(name or "agent"), toolset, tool, arguments, offer.preferences)
        return await serve(request, progress)

    async def call_tool(
        context: RequestContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        reply = await ask(context, toolset.name, params.name, params.arguments or {})
        content = types.TextContent(type="text", text=reply.text)
        return types.CallToolResult(content=[content], is_error=reply.is_error)

    async def read_resource(
        context: RequestContext, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        name = str(params.uri).removeprefix(SCHEME).rstrip("/")
        reply = await ask(context, RESOURCES.name, name, {}) if name in RESOURCES.tools else None
        if reply is None:
            raise MCPError(types.INVALID_PARAMS, f"There is no resource {params.uri}.")
        contents = types.TextResourceContents(uri=params.uri, text=reply.text, mime_type=_PLAIN)
        return types.ReadResourceResult(contents=[contents])

    return Server(
        "dbgtui",
        version=__version__,
        instructions=toolset.instructions,
        get_tool_input_schema=schemas.get,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=_list_resources,
        on_list_resource_templates=_list_no_templates,
        on_read_resource=read_resource,
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
    )


async def _list_resources(*_: object) -> types.ListResourcesResult:
    return types.ListResourcesResult(
        resources=[
            types.Resource(
                uri=SCHEME + name, name=name, description=tool.description, mime_type=_PLAIN
            )
            for name, tool in RESOURCES.tools.items()
        ]
    )


async def _list_no_templates(*_: object) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=[])


async def _list_prompts(*_: object) -> types.ListPromptsResult:
    arguments = [types.PromptArgument(name="program"), types.PromptArgument(name="symptom")]
    return types.ListPromptsResult(
        prompts=[
            types.Prompt(name=name, description=prompt.description, arguments=arguments)
            for name, prompt in PROMPTS.items()
        ]
    )


async def _get_prompt(
    _: RequestContext, params: types.GetPromptRequestParams
) -> types.GetPromptResult:
    if params.name not in PROMPTS:
        raise MCPError(types.INVALID_PARAMS, f"There is no prompt {params.name}.")
    given = {"program": "this project", "symptom": "ask me what I see", **(params.arguments or {})}
    content = types.TextContent(type="text", text=PROMPTS[params.name].text.format_map(given))
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])


def _declare(tool: Tool) -> types.Tool:
    if tool.nature == "reads":
        hints = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
    else:
        # A tool that may run an agent's expression may also reach beyond this machine.
        is_unbounded = tool.nature == "destroys"
        hints = types.ToolAnnotations(destructive_hint=is_unbounded, open_world_hint=is_unbounded)
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints
    )


async def serve_stdio(server: Server[Any]) -> None:
    """Serve until the client closes our standard input."""
    sys.stdout.flush()
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())

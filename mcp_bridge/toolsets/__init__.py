"""The sets of tools that a client can be offered."""

from dbgtui.mcp_bridge.toolsets.dap_mcp import DAP_MCP
from dbgtui.mcp_bridge.toolsets.debug import DEBUG
from dbgtui.mcp_bridge.toolsets.default import DEFAULT
from dbgtui.mcp_bridge.toolsets.resources import RESOURCES
from dbgtui.mcp_bridge.toolsets.windbg import WINDBG

TOOLSETS = {toolset.name: toolset for toolset in (DEFAULT, DEBUG, DAP_MCP, WINDBG, RESOURCES)}

"""The sets of tools that a client can be offered."""

from dbgtui.mcp_bridge.toolsets.native import NATIVE
from dbgtui.mcp_bridge.toolsets.windbg import WINDBG

TOOLSETS = {toolset.name: toolset for toolset in (NATIVE, WINDBG)}

"""The sets of tools that a client can be offered."""

from dbgtui.mcp_bridge.toolsets.native import NATIVE

TOOLSETS = {toolset.name: toolset for toolset in (NATIVE,)}

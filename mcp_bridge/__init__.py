"""The agent's face: the session as MCP tools."""

"""A terminal debugger whose live session an AI agent can drive over MCP."""

__version__ = "0.1.0"

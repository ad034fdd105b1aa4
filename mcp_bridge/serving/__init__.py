"""Serving tool calls: on this process's own session, over HTTP, or relayed to a TUI."""

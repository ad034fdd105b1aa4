"""JavaScript and TypeScript on Node.js, through js-debug."""

STOPS_FILE = "stops"
"""This file tells time_limits.cjs how long each stop has lasted."""

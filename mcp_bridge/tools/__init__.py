"""What a tool is, and what the bridge remembers of each agent between its calls."""

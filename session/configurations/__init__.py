"""Launch configurations: VS Code's launch.json, and dap-mcp's file. Reading one runs nothing."""

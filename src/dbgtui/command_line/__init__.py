"""The `dbgtui` command: its flags, its subcommands, and the wiring that starts a session."""

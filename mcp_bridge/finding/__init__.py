"""How a session is found: its address, its discovery file, and the shell commands that reach it."""

"""Reading a stopped program: its frames, variables and tasks."""

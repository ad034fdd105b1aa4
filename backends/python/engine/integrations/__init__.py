"""What the engine must know of frameworks, test runners and child processes."""

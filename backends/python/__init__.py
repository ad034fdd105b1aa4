"""Python, on an engine of our own. `engine/` runs inside the program; the rest starts it."""

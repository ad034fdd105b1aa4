"""Deciding when the program stops, holding its threads, stepping, and reloading its code."""

"""The engine's thread, and its answers to dbgtui's requests."""

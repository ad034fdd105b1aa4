"""The person's face: the terminal interface."""

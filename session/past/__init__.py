"""The questions that are put to a recording, and moving through it."""

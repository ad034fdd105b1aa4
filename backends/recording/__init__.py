"""Recordings: taking one in from a running program, its file, and reading its past as a stop."""

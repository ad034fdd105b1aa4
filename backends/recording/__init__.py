"""Recordings as a backend: their files, and reading a moment of the past as a stop."""

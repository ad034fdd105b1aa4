"""Connecting an agent to a project with `dbgtui setup`, and explaining the tools in a shell."""

"""Connecting an agent to a project with `dbgtui setup`."""

"""Runs that dbgtui makes for itself. They touch neither the visible run nor its breakpoints."""

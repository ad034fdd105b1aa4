"""The interpreter's events, from `sys.monitoring` or `sys.settrace`, behind one interface."""

"""The runs of a session: starting them, following their processes, and sharing the focus."""

"""Values and helpers that know nothing of a debugging session's state."""

"""Questions put to a recorded run: history, why, calls and compare."""

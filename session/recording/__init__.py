"""A recorded run in memory, and reading its events, calls and values at any position."""

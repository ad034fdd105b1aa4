"""A recorded run. Each folder builds on those before it: `store`, `run`, `state`, `flow`."""

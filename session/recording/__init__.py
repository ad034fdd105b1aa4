"""A recorded run. Each folder imports only from those before it: `store`, `run`, `state`, `flow`."""

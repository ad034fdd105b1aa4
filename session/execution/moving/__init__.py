"""Moving one process, and deciding which of its halts are stops."""

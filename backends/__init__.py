"""The debuggers, each of which implements the session's backend interfaces."""

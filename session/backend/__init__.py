"""The interfaces that a debugger implements for the session: some required, most optional."""

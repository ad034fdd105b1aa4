"""The processes that we start and the terminal that they run on, for every kind of debugger."""

"""Our own Python debugger. `engine/` runs inside the program, and the rest runs in dbgtui."""

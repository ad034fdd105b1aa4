"""Python together with its extension modules: two debuggers on one process.

gdb or LLDB launches the interpreter, and our engine runs inside it. `sides` decides which of them
holds the process, and `debuggee` shows the session a single one. While the native debugger holds
it, the engine is frozen too, so `cpython/` reads Python's frames and values from memory.
"""

"""The backend for Python with its extension modules, which puts two debuggers on one process.

gdb or LLDB launches the interpreter, and our engine runs inside it. Each debugger is called a side.
`sides` decides which side holds the process, and `debuggee` shows the session a single debugger.
While the native debugger holds the process, the engine is frozen too, so `cpython/` reads Python's
frames and values from memory.
"""

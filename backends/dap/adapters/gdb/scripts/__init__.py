"""Scripts that `reader.py` loads into gdb's own Python, and whose functions it calls by name.

gdb's DAP answers fall short: structures and arrays have no text, values stay cached after an
assignment, a function call voids every frame id, and a signal goes unnamed. Only `forks` and
`older` depend on how a version implements DAP. The rest uses gdb's public API.
"""

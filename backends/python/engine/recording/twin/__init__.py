"""The twin: the probes in Python, for an interpreter that cannot load the compiled ones.

The twin writes the same bytes as the C files do, and the ideas that both share are explained here.
probes.py is the way in. It makes the probes of shortcuts.py, which fall back on writer.py.
"""

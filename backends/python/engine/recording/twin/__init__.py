"""The twin: the probes in Python, for an interpreter that cannot load the compiled ones.

Each file but turns.py does what the C file of its name does, and writes the same bytes. The ideas
that both share are explained here.
"""

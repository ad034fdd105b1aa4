"""The recorder: it rewrites the program's code so that probes log what the code does.

`rewriting/` puts the probes into a syntax tree, and `recorded_code` puts the result in the place of
a module's own code. `compiled/` has the probes in C, and `twin/` in Python for where those
cannot be loaded. Both write entries into a `ring`, a mapped file that dbgtui empties.
"""

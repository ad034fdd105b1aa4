"""The recorder, which rewrites the program's code so that it logs what it does.

A site is a function, a statement or an expression of the source, and has a number. A probe is a
constant that the rewriter adds to the code. Whenever a probe runs, it writes entries, each of which
says that a site has run in some call, and with which value. The entries go into a ring, which is a
mapped file that dbgtui empties. layout.py defines their format.

`rewriting/` puts the probes into a syntax tree, and `recorded_code` puts the result in the place of
a module's own code. `compiled/` has the probes in C, and `twin/` has them in Python, for an
interpreter that cannot load the compiled ones. `effects/` logs queries, HTTP calls and the like,
and `data_frames/` summarizes arrays and data frames, which are called tables here.
"""

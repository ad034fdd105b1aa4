"""Putting probes into a module's syntax tree, and listing the sites that they stand for.

A probe is a constant that is subscripted, as in `PROBE[value]`. A subscript needs no call frame,
and the program's own operations stay as they are, in their order and at their positions.
"""

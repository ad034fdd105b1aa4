"""Reading a CPython process from outside, which runs none of its code."""

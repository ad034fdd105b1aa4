"""The readers of a CPython process's memory, which run none of its code."""

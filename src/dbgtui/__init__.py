"""A terminal debugger whose live session an AI agent can drive over MCP.

A program imports this for `set_trace`, so it imports nothing itself until that is called.
"""

import sys

__version__ = "0.1.0"
__all__ = ["post_mortem", "set_trace"]


def set_trace(*_: object, **__: object) -> None:
    """Stop here in dbgtui. It takes and ignores whatever `breakpoint()` is given."""
    from dbgtui.in_program import stopping

    stopping.stop(sys._getframe(1), None)


def post_mortem(error: object = None) -> None:
    """Look at an exception or a traceback; by default, at the one being handled or the last."""
    from dbgtui.in_program import stopping

    stopping.stop(sys._getframe(1), stopping.exception_for(error))


def __getattr__(name: str) -> object:
    """`Debugger` is for pytest's `--pdbcls`, and needs pdb, which is slow to import."""
    if name != "Debugger":
        raise AttributeError(f"module 'dbgtui' has no attribute {name!r}")
    from dbgtui.in_program.pdb_class import Debugger

    return Debugger

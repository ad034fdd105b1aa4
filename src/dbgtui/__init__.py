"""A terminal debugger whose live session an AI agent can drive over MCP.

Programs import this module for `set_trace`, so it loads nothing of dbgtui until that is called.
"""

import sys

__version__ = "0.1.0"
__all__ = ["post_mortem", "set_trace"]


def set_trace(*_: object, **__: object) -> None:
    """Stop here in dbgtui. Any arguments that `breakpoint()` passes on are ignored."""
    from dbgtui.in_program import stopping

    stopping.stop(sys._getframe(1), None)


def post_mortem(error: object = None) -> None:
    """Debug an exception or a traceback. The default is the one being handled, or else the last."""
    from dbgtui.in_program import stopping

    stopping.stop(sys._getframe(1), stopping.exception_for(error))


def __getattr__(name: str) -> object:
    """Import `Debugger`, for pytest's `--pdbcls`, only on demand: pdb is slow to import."""
    if name != "Debugger":
        raise AttributeError(f"module 'dbgtui' has no attribute {name!r}")
    from dbgtui.in_program.pdb_class import Debugger

    return Debugger

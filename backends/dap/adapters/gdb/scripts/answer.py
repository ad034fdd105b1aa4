"""The entry point, which calls a script's function by name and prints its result as JSON."""

import json

from dbgtui.backends.dap.adapters.gdb.scripts import control, frames, older, symbols, trees, values

_FUNCTIONS = {**vars(older), **vars(values), **vars(symbols), **vars(frames), **vars(control)}


def answer(request: str) -> None:
    name, *arguments = json.loads(request)
    trees.guard_printers()
    try:
        reply = {"result": _FUNCTIONS[name](*arguments)}
    except Exception as error:
        reply = {"error": str(error) or repr(error)}
    print("\n" + json.dumps(reply))

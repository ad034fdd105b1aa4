"""The unrecorded callees that are known to leave their arguments unchanged."""

from dbgtui.session.recording.state.uses import Callee

HEAP_FUNCTIONS = {
    f"_heapq:{name}" for name in ("heappush", "heappop", "heapify", "heapreplace", "heappushpop")
}
SETTERS = ("builtins:setattr", "builtins:delattr", ".__setattr__", ".__delattr__")
_HARMLESS_MODULES = {
    *("builtins", "math", "itertools", "functools", "_functools", "operator", "_operator", "copy"),
    *("json", "pprint", "logging", "statistics", "typing", "dataclasses", "_bisect", "_io", "re"),
    *("types", "collections", "unittest.case", "_pytest.python_api", "pickle", "_pickle", "heapq"),
    *("asyncio.tasks", "contextlib", "_weakref", "textwrap"),
}
_EXCEPTIONS = {
    *SETTERS,
    *(f"builtins:{name}" for name in ("vars", "exec", "eval")),
    *(f"_bisect:insort_{side}" for side in ("left", "right")),
    *(f"_operator:{name}" for name in ("setitem", "delitem", "iadd", "ior", "iconcat", "call")),
    *("functools:partial", "functools:update_wrapper", "collections:ChainMap", "_functools:reduce"),
}
_READERS = {"most_common", "elements", "total", "copy", "get", "keys", "values", "items", "_asdict"}


def is_harmless(callee: Callee, *, to_receiver: bool) -> bool:
    """Tell whether a callee changes nothing unseen, as is true of any recorded one."""
    if callee.function:
        return True
    module, _, name = callee.name.partition(":")
    if to_receiver:
        return name.rpartition(".")[2] in _READERS or module in ("unittest.case", "logging")
    if callee.made:
        facts = callee.made.facts
        is_foreign = any(isinstance(facts.get(role), str) for role in ("initializer", "creator"))
        if callee.made.fields or not is_foreign:
            return callee.name not in _EXCEPTIONS
    if callee.name.startswith("."):  # A method in C rarely changes anything but its receiver.
        return not callee.is_unbound and callee.name not in (".shuffle", ".readinto")
    return module in _HARMLESS_MODULES and callee.name not in _EXCEPTIONS

"""Which unrecorded callees leave their arguments unchanged, or at least what is inside them."""

from dbgtui.session.recording.run.values import Kind
from dbgtui.session.recording.state.copies import copy_of
from dbgtui.session.recording.state.side_doors import CHANGING_METHODS, is_only_read
from dbgtui.session.recording.state.uses import Callee, Use, callee_of

HEAP_FUNCTIONS = {
    f"_heapq:{name}" for name in ("heappush", "heappop", "heapify", "heapreplace", "heappushpop")
}
SETTERS = ("builtins:setattr", "builtins:delattr", ".__setattr__", ".__delattr__")
PARTIAL, CACHED = "functools:partial.__call__", "functools:_lru_cache_wrapper.__call__"
MANAGERS = ("contextlib:_GeneratorContextManager", "contextlib:_AsyncGeneratorContextManager")
_HARMLESS_MODULES = {
    *("builtins", "math", "itertools", "functools", "_functools", "operator", "_operator", "copy"),
    *("json", "pprint", "logging", "statistics", "typing", "dataclasses", "_bisect", "_io", "re"),
    *("types", "collections", "unittest.case", "_pytest.python_api", "pickle", "_pickle", "heapq"),
    *("asyncio.tasks", "contextlib", "_weakref", "textwrap", "random", "inspect", "sys"),
}
_EXCEPTIONS = {
    *SETTERS,
    *(f"builtins:{name}" for name in ("vars", "exec", "eval")),
    *(f"_bisect:insort_{side}" for side in ("left", "right")),
    *(f"_operator:{name}" for name in ("setitem", "delitem", "iadd", "ior", "iconcat", "call")),
    *("functools:partial", "functools:update_wrapper", "collections:ChainMap", "_functools:reduce"),
    *(PARTIAL, "operator:methodcaller.__call__", "random:Random.shuffle"),
}
_PASS_ARGUMENTS_ON = {
    *("functools:partial", "_functools:reduce", "threading:Thread"),
    *(f"concurrent.futures.thread:ThreadPoolExecutor.{name}" for name in ("submit", "map")),
}
_STAY_OUTSIDE = {
    *("random:Random.shuffle", "queue:Queue.put", "queue:Queue.put_nowait", "collections:ChainMap"),
    *("asyncio.queues:Queue.put", "asyncio.queues:Queue.put_nowait"),
    *(f"_bisect:insort_{side}" for side in ("left", "right")),
}
"""These callees may change or keep an argument, but leave the objects inside it alone."""
_CHANGING_PREFIXES = ("set", "add", "remove")
_READERS = {"most_common", "elements", "total", "copy", "get", "keys", "values", "items", "_asdict"}


def is_harmless(call: Use, *, to_receiver: bool) -> bool:
    """Tell whether a call changes nothing unseen, as is true of any recorded one."""
    callee = call.callee
    if callee.function or callee.name == CACHED or makes_own_manager(call):
        return True
    if callee.name == "builtins:vars":
        return is_only_read(call.site)
    if callee.name == PARTIAL and call.event and (invoked := call.invoked()):
        return invoked.link.is_direct
    if to_receiver:
        module, method = callee.name.partition(":")[0], callee.name.rpartition(".")[2]
        is_logging = module == "logging" and not method.startswith(_CHANGING_PREFIXES)
        return method in _READERS or module == "unittest.case" or is_logging
    return _leaves_arguments_alone(callee) and not any(map(_is_a_setter, _functions_given(call)))


def makes_own_manager(call: Use) -> bool:
    """Tell whether a callee is a recorded generator function inside `contextmanager`, whose wrapper
    has taken the function's name."""
    made = copy_of(call.process, call.value, call.end)
    if made is None or made.kind.full_name not in MANAGERS:
        return False
    return any(file.module == call.callee.name.partition(":")[0] for file in call.process.files)


def may_reach_inside(call: Use, *, of_receiver: bool) -> bool:
    """Tell whether a call that is not harmless may also change the objects inside an argument."""
    if of_receiver:
        return not call.callee.name.startswith("threading:Thread.")
    if call.callee.name in _PASS_ARGUMENTS_ON:
        given = _functions_given(call)
        return not (given and all(it.function or _leaves_arguments_alone(it) for it in given))
    return call.callee.name not in _STAY_OUTSIDE


def _functions_given(call: Use) -> list[Callee]:
    """Return the functions among a call's arguments, which the callee may call on the others."""
    values = (use.value for label, use in call.operands if label != "callee")
    found = (
        callee_of(call.process, value, None, call.end)
        for value in values
        if value and value.kind in (Kind.BUILTIN, Kind.METHOD, Kind.OBJECT)
    )
    return [it for it in found if not (it.made or it.name.endswith(".__call__"))]


def _is_a_setter(function: Callee) -> bool:
    is_changing = function.is_unbound and function.name[1:] in CHANGING_METHODS
    return is_changing or function.name in _EXCEPTIONS


def _leaves_arguments_alone(callee: Callee) -> bool:
    module = callee.name.partition(":")[0]
    if callee.made:
        facts = callee.made.facts
        is_foreign = any(isinstance(facts.get(role), str) for role in ("initializer", "creator"))
        if callee.made.fields or not is_foreign:
            return callee.name not in _EXCEPTIONS
    if callee.name.startswith("."):  # A method in C rarely changes anything but its receiver.
        return not callee.is_unbound and callee.name not in (".shuffle", ".readinto")
    return module in _HARMLESS_MODULES and callee.name not in _EXCEPTIONS

"""Which unrecorded callees leave their arguments unchanged, or at least what is inside them."""

from dbgtui.session.recording.run.values import Kind
from dbgtui.session.recording.state.container_methods import CHANGING_METHODS
from dbgtui.session.recording.state.copies import copy_of
from dbgtui.session.recording.state.side_doors import is_only_read
from dbgtui.session.recording.state.uses import Callee, Use, callee_of

HEAP_FUNCTIONS = {
    f"_heapq:{name}" for name in ("heappush", "heappop", "heapify", "heapreplace", "heappushpop")
}
SETTERS = ("builtins:setattr", "builtins:delattr", ".__setattr__", ".__delattr__")
SETTER_NAMES = tuple(name.rpartition(":")[2].lstrip(".") for name in SETTERS)
"""These are the names by which the source calls the setters."""
PARTIAL, CACHED = "functools:partial.__call__", "functools:_lru_cache_wrapper.__call__"
REDUCE, POOL_MAP = "_functools:reduce", "concurrent.futures._base:Executor.map"
_MANAGERS = ("contextlib:_GeneratorContextManager", "contextlib:_AsyncGeneratorContextManager")
_HARMLESS_MODULES = {
    *("builtins", "math", "itertools", "functools", "_functools", "operator", "_operator", "copy"),
    *("json", "pprint", "logging", "statistics", "typing", "dataclasses", "_bisect", "_io", "re"),
    *("types", "collections", "unittest.case", "_pytest.python_api", "pickle", "_pickle", "heapq"),
    *("asyncio.tasks", "contextlib", "_weakref", "textwrap", "random", "inspect", "sys"),
    *("csv", "_csv", "subprocess", "urllib.parse", "shlex", "difflib"),
}
_EXCEPTIONS = {
    *SETTERS,
    *(f"builtins:{name}" for name in ("vars", "exec", "eval")),
    *(f"_bisect:insort_{side}" for side in ("left", "right")),
    *(f"_operator:{name}" for name in ("setitem", "delitem", "iadd", "ior", "iconcat", "call")),
    *("functools:partial", "functools:update_wrapper", "collections:ChainMap", REDUCE),
    *(PARTIAL, "operator:methodcaller.__call__", "random:Random.shuffle"),
}
_PASS_ARGUMENTS_ON = {
    *("functools:partial", REDUCE, "threading:Thread"),
    *("concurrent.futures.thread:ThreadPoolExecutor.submit", POOL_MAP, "asyncio.threads:to_thread"),
}
_STAY_OUTSIDE = (
    *("random:Random.shuffle", "collections:ChainMap", "_bisect:insort"),
    *("queue:", "asyncio.queues:", "concurrent.futures._base:"),
)
"""Callees whose names start so may change or keep an object, but leave what is inside it alone."""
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
    if not to_receiver and (function := _function_run_by(call)) and function.function:
        return True
    if to_receiver:
        module, method = callee.name.partition(":")[0], callee.method
        is_logging = module == "logging" and not method.startswith(_CHANGING_PREFIXES)
        return method in _READERS or module == "unittest.case" or is_logging
    return _leaves_arguments_alone(callee) and not any(map(_is_a_setter, _functions_given(call)))


def makes_own_manager(call: Use) -> bool:
    """Tell whether a callee is a recorded generator function inside `contextmanager`, whose wrapper
    has taken the function's name."""
    if not is_generators_manager(call):
        return False
    return call.process.file_of_module(call.callee.name.partition(":")[0]) is not None


def is_generators_manager(use: Use) -> bool:
    """Tell whether a value is the context manager that `contextmanager` makes of a generator."""
    made = copy_of(use.process, use.value, use.end)
    return made is not None and made.kind.full_name in _MANAGERS


def may_reach_inside(call: Use) -> bool:
    """Tell whether a call that is not harmless may also change the objects inside its operands."""
    if function := _function_run_by(call):
        return not (function.function or _leaves_arguments_alone(function))
    return not call.callee.name.startswith(_STAY_OUTSIDE)


def _function_run_by(call: Use) -> Callee | None:
    """Return the function to which a callee such as `partial` only passes its arguments on."""
    if call.callee.name not in _PASS_ARGUMENTS_ON:
        return None
    given = call.operand("=target") or call.operand("")
    return given and given.value and callee_of(call.process, given.value, None, call.end)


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

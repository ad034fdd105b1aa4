"""Where a value that was read from the process's environment has come from."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import replace

from dbgtui.session.recording.flow.steps import Step, made_from
from dbgtui.session.recording.run.effects import Effect, effects_in
from dbgtui.session.recording.run.values import Value, plain
from dbgtui.session.recording.state.copies import copy_of
from dbgtui.session.recording.state.heap import Arguments
from dbgtui.session.recording.state.uses import Use

_MOST_EFFECTS_BACK = 200


def behind_variable(use: Use) -> Step | None:
    """Return the step to the environment, if a call or an item has read it.

    The recording does not have the environment, so a result that equals the default may be either.
    """
    if (name := variable_read_by(use)) is None:
        return None
    variable = f"the environment's {name or 'variables'}"
    default = Arguments(use).get(1, "default") if use.site.kind == "call" else None
    if use.value and not isinstance(use.value.data, str | bytes):
        note = f"it is the default, since the environment has no {name or 'such variable'}"
    elif default and (default.value or plain(None)).is_same(use.value):
        note = f"it is the default, unless {variable} had the same value"
    else:
        note = f"it comes from {variable}"
    earlier = effects_in(use.process, range(use.end), backward=True)
    setting = last_setting_of(name, itertools.islice(earlier, _MOST_EFFECTS_BACK))
    return replace(made_from(use, note), effects=[setting] if setting else [])


def variable_read_by(use: Use) -> str | None:
    """Return the name of the variable that a use has read, which is empty if it is not known."""
    if use.site.kind == "item":
        owner, key = use.operand("owner"), use.operand("key")
        return _name(key and key.value) if owner and _is_environment(use, owner.value) else None
    if use.site.kind != "call":
        return None
    callee = use.callee
    is_get = callee.method == "get" and _is_environment(use, callee.receiver)
    given = Arguments(use).get(0, "key") if is_get or callee.name == "os:getenv" else None
    return given and _name(given.value)


def last_setting_of(name: str, latest_first: Iterable[Effect]) -> Effect | None:
    setting = re.compile(rf"(un)?setenv {re.escape(name)}(=|$)")
    return next((effect for effect in latest_first if setting.match(effect.what)), None)


def _is_environment(use: Use, value: Value | None) -> bool:
    birth = copy_of(use.process, value, use.end)
    return birth is not None and birth.kind.full_name == "os:_Environ"


def _name(key: Value | None) -> str:
    return str(key.data) if key and key.is_plain else ""

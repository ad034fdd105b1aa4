"""Working out `isinstance` from the recorded bases of a value's class."""

import builtins

from dbgtui.session.recording.run.events import Moment
from dbgtui.session.recording.run.values import Kind, Value
from dbgtui.session.recording.state.copies import Class, Copy, class_numbered, copy_of
from dbgtui.session.recording.state.exposure import has_new_class
from dbgtui.session.recording.store.layout import Shape

_SCALARS = (bool, int, float, str, bytes, type(None))
BUILT_IN_TYPES = {name: it for name, it in vars(builtins).items() if isinstance(it, type)}
_USUAL_METACLASSES = ("builtins:type", "abc:ABCMeta")


def is_instance(at: Moment, value: Value, wanted: Copy | type) -> bool | None:
    """Return None if a metaclass, or a `__class__` that names another class, could have a say."""
    if isinstance(wanted, Copy) and wanted.kind.full_name not in _USUAL_METACLASSES:
        return None
    if birth := copy_of(at.process, value, at.place):
        bases = [class_numbered(at.process, number, at.place) for number in birth.kind.bases]
        if not bases or has_new_class(birth, at.place):
            return None
        if any(_is_class(base, wanted) for base in bases):
            return True
        if birth.shape == Shape.OPAQUE or any(_may_disguise(at, base) for base in bases):
            return None
    elif value.kind is not Kind.PLAIN or type(value.data) not in _SCALARS:
        return None
    elif isinstance(wanted, type):
        return isinstance(value.data, wanted)
    elif wanted.kind.full_name == "builtins:type":  # A variable may hold a built-in class.
        name = class_numbered(at.process, wanted.number, at.place).full_name
        return any(name == f"builtins:{base.__name__}" for base in type(value.data).__mro__)
    return False if isinstance(wanted, type) or wanted.kind.full_name == "builtins:type" else None


def _is_class(base: Class, wanted: Copy | type) -> bool:
    if isinstance(wanted, type):
        return base.full_name == f"builtins:{wanted.__name__}"
    return base.number == wanted.number


def _may_disguise(at: Moment, kind: Class) -> bool:
    """Tell whether a class may be a mock's or a proxy's."""
    is_dynamic = kind.overrides("__getattr__") or kind.overrides("__getattribute__")
    methods = (site.name for site in at.process.functions_near("__class__"))
    has_own_class = any(name.endswith(f"{kind.name}.__class__") for name in methods)
    return is_dynamic or has_own_class or "Proxy" in kind.name

"""What the probes need to know of a class, found out without running any of its code.

The probes ask once for each class. Its shape, such as LIST or INSTANCE in layout.py, tells them how
to read an instance.
"""

from __future__ import annotations

import sys
from _weakref import ref
from types import (
    AsyncGeneratorType,
    BuiltinFunctionType,
    CoroutineType,
    FunctionType,
    GeneratorType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any

from ..base.names import full_name, module_of, name_of
from ..base.wire import encode
from ..values.members import class_members
from . import layout
from .data_frames.summaries import summarizer_for
from .everyday import own_members, shower_for
from .taps import Tap

_FRAME_ATTRIBUTES = {
    id(GeneratorType): "gi_frame",
    id(CoroutineType): "cr_frame",
    id(AsyncGeneratorType): "ag_frame",
}
_SHAPES = {
    id(FunctionType): layout.FUNCTION,
    id(Tap): layout.FUNCTION,
    id(MethodType): layout.BOUND_METHOD,
    id(MethodDescriptorType): layout.C_FUNCTION,
    id(WrapperDescriptorType): layout.C_FUNCTION,
    id(MethodWrapperType): layout.C_FUNCTION,
}
_PRIVATE = ("os._Environ",)
"""A copy of `os.environ` would hold variables that the program never read."""
_ACCESSORS = (
    *("__getitem__", "__setitem__", "__delitem__", "__iter__", "__missing__", "__iadd__"),
    *("__getattribute__", "__setattr__", "__delattr__", "__len__", "__eq__", "__next__"),
    *("__get__", "__getattr__", "__contains__", "__bool__"),
    *("__getstate__", "__setstate__", "__reduce__", "__reduce_ex__", "__copy__", "__deepcopy__"),
)
_CHANGERS = {
    *("__setitem__", "__delitem__", "__iadd__", "__isub__", "__ior__", "__iand__"),
    *("__enter__", "__exit__", "__aenter__", "__aexit__"),
    *("__iter__", "__next__", "__aiter__", "__anext__"),
}
_ONLY_DELEGATE = ("collections.abc:", "_collections_abc:", "contextlib:Abstract", "contextlib:_")
"""Methods with such labels change nothing themselves, and leave it to a subclass or a generator."""
_METHODS = (FunctionType, MethodDescriptorType, WrapperDescriptorType, classmethod, staticmethod)
_TAKE_NO_STORES = set(map(id, (*_METHODS, MemberDescriptorType, type, str, int, bool, type(None))))
"""Most members of a class are of these types. A slot is a plain attribute to dbgtui."""
_mro_of = type.__dict__["__mro__"].__get__
_arguments_of = BaseException.__dict__["args"].__get__


def describe_class(kind: type) -> tuple[Any, ...]:
    """Return (weak reference, shape, read, measure, slots, has_dict, is_filling, descriptors).

    `read` lists a container's items, or gives an everyday value's text, and `measure` gives a
    container's length. `slots` names the attributes to read, but for a table it holds the function
    that summarizes it. `has_dict` says whether instances have a `__dict__`, and `is_filling`
    whether reading a missing key can add it. `descriptors` has those of the first slots. They would
    keep the class alive, so the caller must drop them.

    Python already keeps the same weak reference for `__subclasses__`, so the program sees no new
    one.
    """
    members = class_members(kind)
    shape, read, measure = _shape_of(kind, members)
    slots: tuple[Any, ...] = ()
    descriptors, has_dict = [], False
    if summarize := summarizer_for(kind):
        shape, slots = layout.TABLE, (summarize,)
    elif shape == layout.GENERATOR:
        slots = (_FRAME_ATTRIBUTES[id(kind)],)
    elif shape == layout.C_FUNCTION:
        slots = ("__name__", "__self__") if "__self__" in members else ("__qualname__",)
    elif layout.INSTANCE <= shape <= layout.EXCEPTION:
        stored = [name for name, member in members.items() if type(member) is MemberDescriptorType]
        slots = tuple(name for name in stored if _is_slot(members[name], kind))
        descriptors = [members[name] for name in slots]
        slots += ("maxlen",) if shape == layout.DEQUE and _is_in_c(members.get("maxlen")) else ()
        has_dict = _is_plain_dict(members.get("__dict__"))
        if shape == layout.INSTANCE and not (slots or has_dict or _is_written_in_python(kind)):
            shape = layout.OPAQUE
    return ref(kind), shape, read, measure, slots, has_dict, "__missing__" in members, descriptors


def _shape_of(kind: type, members: dict[str, Any]) -> tuple[int, Any, Any]:
    if id(kind) in _SHAPES:
        return _SHAPES[id(kind)], None, None
    if id(kind) in _FRAME_ATTRIBUTES:
        return layout.GENERATOR, None, None
    if show := shower_for(kind, members):
        return layout.EVERYDAY, show, None
    deque = getattr(sys.modules.get("_collections"), "deque", list)
    containers: Any = (list, dict, set, deque, tuple, frozenset)
    for shape, base in enumerate(containers, layout.LIST):
        if issubclass(kind, base):
            return shape, dict.items if base is dict else base.__iter__, base.__len__
    for base, shape, read in (
        (BaseException, layout.EXCEPTION, _arguments_of),
        (type, layout.TYPE, _mro_of),
        (ModuleType, layout.MODULE, None),
        (BuiltinFunctionType, layout.C_FUNCTION, None),
    ):
        if issubclass(kind, base):
            return shape, read, None
    return layout.OPAQUE if full_name(kind) in _PRIVATE else layout.INSTANCE, None, None


def _is_written_in_python(kind: type) -> bool:
    members = own_members(kind)
    return "__slots__" in members or _is_plain_dict(members.get("__dict__"))


def _is_in_c(member: object) -> bool:
    return type(member) is GetSetDescriptorType


def _is_slot(member: Any, kind: type) -> bool:
    owner = member.__objclass__
    return "__slots__" in own_members(owner) and any(base is owner for base in _mro_of(kind))


def _is_plain_dict(member: Any) -> bool:
    """Tell whether a `__dict__` is Python's own. A proxy's is a getter that may run any code."""
    if type(member) is GetSetDescriptorType:
        is_pythons = (member.__doc__ or "").startswith("dictionary for instance variables")
        return is_pythons or member.__objclass__ is BaseException
    return type(member) is MemberDescriptorType


def label_of(definition: Any) -> int | str:
    """Return the label of a function, a module or a class, by which dbgtui knows it.

    A recorded function's label is the number of its site, and a class's is a JSON text of facts.
    """
    if type(definition) is Tap:
        return definition.full_name
    if type(definition) is FunctionType:
        for constant in definition.__code__.co_consts:
            if site := getattr(constant, "function_site", 0):
                return int(site)
        return f"{_text(definition.__module__)}:{definition.__qualname__}"
    if issubclass(type(definition), ModuleType):
        members = vars(ModuleType)["__dict__"].__get__(definition) or {}
        return _text(dict.get(members, "__name__"))
    try:
        return encode(_facts_of(definition)).decode()
    except RecursionError:
        if sys.version_info < (3, 10):
            raise  # Before 3.10, Python aborts a program that recurses on after this error.
        # RecursionError's own class is first seen with hardly any room on the stack.
        return encode({"module": module_of(definition), "name": name_of(definition)}).decode()


def _text(value: object) -> str:
    return value if type(value) is str else ""


def _facts_of(kind: type) -> dict[str, Any]:
    members = class_members(kind)
    module, _, name = full_name(kind, ":").partition(":")
    facts: dict[str, Any] = {"module": module, "name": name}
    fields = members.get("_fields")
    if issubclass(kind, tuple) and type(fields) is tuple:
        facts["fields"] = list(map(_text, fields))
    if type(matched := members.get("__match_args__")) is tuple:
        facts["match_args"] = list(map(_text, matched))
    initializer = members.get("__init__")
    if type(initializer) is FunctionType:
        facts["initializer"] = label_of(initializer)
        code = initializer.__code__
        is_generated = code.co_filename.startswith("<")
        if is_generated and ("__dataclass_fields__" in members or "__attrs_attrs__" in members):
            facts["fields"] = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
    if fields := _fields_of_model(members):
        facts["fields"], facts["is_model"] = fields, True
    if type(creator := members.get("__new__")) is staticmethod:
        facts["creator"] = type(creator.__func__) is FunctionType and label_of(creator.__func__)
    bases = list(map(full_name, _mro_of(kind) or ()))
    facts["is_filling"] = "collections.defaultdict" in bases
    facts["is_ordered"] = "collections.OrderedDict" in bases
    facts["has_items_as_attributes"] = members.get("__setattr__") is dict.__setitem__
    facts["accessors"] = [name for name in _ACCESSORS if type(members.get(name)) is FunctionType]
    facts["foreign_changers"] = [
        name
        for name, member in members.items()
        if (name in _CHANGERS or type(member) is property) and _is_foreign(member)
    ]
    others = {
        name: type(member)
        for name, member in members.items()
        if not name.startswith("__") and id(type(member)) not in _TAKE_NO_STORES
    }
    facts["descriptors"] = [name for name, sort in others.items() if _takes_stores(sort)]
    facts["properties"] = [name for name, sort in others.items() if sort is property]
    # Django and others have a `cached_property` of their own.
    cached = (name for name, sort in others.items() if name_of(sort) == "cached_property")
    facts["cached_properties"] = list(cached)
    return facts


def _fields_of_model(members: dict[str, Any]) -> list[str]:
    """Return a pydantic model's field names, which each version keeps under another name."""
    if "__pydantic_fields_set__" not in members and "__fields_set__" not in members:
        return []
    names = ("__pydantic_fields__", "model_fields", "__fields__")
    found = (members[name] for name in names if type(members.get(name)) is dict)
    return list(map(_text, next(found, ())))


def _is_foreign(member: Any) -> bool:
    """Tell whether a method, or a property's setter, is Python code that is not recorded."""
    function = member.fset if type(member) is property else member
    label = label_of(function) if type(function) is FunctionType else 0
    return type(label) is str and not label.startswith(_ONLY_DELEGATE)


def _takes_stores(descriptor: type) -> bool:
    return any("__set__" in own_members(base) for base in _mro_of(descriptor))

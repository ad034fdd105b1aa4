"""A printer for a map or a set with circular links, which libstdc++'s would follow for ever."""

import re
from typing import Any

import gdb

_TREE = re.compile(r"std::(?:multi)?(?:map|set)<")


class _BrokenTreePrinter:
    def to_string(self) -> str:
        return "<not initialised, or damaged>"


def _is_broken(container: Any) -> bool:
    try:
        tree = container["_M_t"]["_M_impl"]
        header = tree["_M_header"]
        if not int(tree["_M_node_count"]) or header.address is None:
            return False
    except gdb.error:
        return False  # The usual printer says why the value cannot be read.
    try:
        # In a sound tree, the header and the root are each other's parents.
        return int(header["_M_parent"]["_M_parent"]) != int(header.address)
    except gdb.error:
        return True


def broken_tree(value: Any) -> _BrokenTreePrinter | None:
    kind = value.type.strip_typedefs()
    if kind.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        kind = kind.target().strip_typedefs()
    return _BrokenTreePrinter() if _TREE.match(kind.tag or "") and _is_broken(value) else None


def guard_printers() -> None:
    """Put our printer on gdb's first file, which gdb asks first and which an exec replaces."""
    for first in gdb.objfiles()[:1]:
        if broken_tree not in first.pretty_printers:
            first.pretty_printers.insert(0, broken_tree)

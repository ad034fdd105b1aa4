"""The names of the built-in containers' methods, by what they do to the container."""

ADDERS_OF_ONE = ("append", "appendleft", "add", "setdefault")
"""The first argument of these methods becomes an item or a key."""
ONLY_ADDING = (*ADDERS_OF_ONE, "insert", "extend", "extendleft")
ADDING = (*ONLY_ADDING, "update")
CHANGING_METHODS = {
    *ADDING,
    *("pop", "popleft", "popitem", "remove", "discard", "clear", "reverse", "rotate", "sort"),
    *("move_to_end", "difference_update", "intersection_update", "symmetric_difference_update"),
    *("__setitem__", "__delitem__", "__init__", "__iadd__", "__imul__", "__ior__"),
}

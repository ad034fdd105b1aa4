"""How Python stores a name such as `__cents` that stands inside a class."""


def stored_name(name: str, class_name: str) -> str:
    prefix = class_name.lstrip("_")
    is_private = prefix and name.startswith("__") and not name.endswith("__")
    return f"_{prefix}{name}" if is_private else name

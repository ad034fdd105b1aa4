"""Hearing of each module as soon as it has run, so that it can be adapted."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any

from ..base.patches import Patches

OTHER_DEBUGGERS = ("pdb", "ipdb", "ipdb.__main__", "pudb")


def follow_imports(patches: Patches, adapters: Sequence[Callable[[str, Any], None]]) -> None:
    """Python reports each import to one function, for `-v`.

    Wrapping that function needs no hook, and leaves no frame of ours below the module's code.
    """

    def on_import(name: str) -> None:
        if issubclass(type(module := sys.modules.get(name)), type(sys)):
            for adapt in adapters:
                adapt(name, module)

    def on_message(original: Any, message: str, *parts: Any, **options: object) -> None:
        original(message, *parts, **options)
        if message.startswith("import {!r} # "):
            on_import(parts[0])

    patches.wrap(sys.modules["_frozen_importlib"], "_verbose_message", on_message)
    for name in list(sys.modules):
        on_import(name)

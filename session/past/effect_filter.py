"""Which of a recording's effects are wanted."""

from dataclasses import dataclass
from typing import Literal, get_args

EffectKind = Literal["sql", "http", "request", "log", "file", "process"]
EFFECT_KINDS: tuple[EffectKind, ...] = get_args(EffectKind)


@dataclass(frozen=True)
class EffectFilter:
    kind: EffectKind | None = None
    match: str | None = None
    """A text that the effect or one of its details has, in any case."""
    under: str | None = None
    """The position of a call, a request or another effect."""

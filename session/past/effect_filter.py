"""The filter on the effects that a question lists."""

from dataclasses import dataclass
from typing import Literal, get_args

EffectKind = Literal["sql", "http", "request", "log", "file", "process"]
EFFECT_KINDS: tuple[EffectKind, ...] = get_args(EffectKind)


@dataclass(frozen=True)
class EffectFilter:
    kind: EffectKind | None = None
    match: str | None = None
    """The effect or one of its details must contain `match`, in upper or lower case."""
    under: str | None = None
    """`under` is the position of a call, a request or another effect."""

"""Being in the past. While a visit lasts, its stop stands in the place of the program's own."""

from typing import Protocol

from dbgtui.session.base.model import Actor, Move
from dbgtui.session.execution.state.process import Stop, Thread
from dbgtui.session.source.locations import Location


class Traveller(Protocol):
    """What moves through a recording. `past.travel` implements it."""

    @property
    def stop(self) -> Stop | None:
        """None in the present."""

    async def step(self, actor: Actor, move: Move, thread: Thread | None) -> None: ...

    async def run(self, actor: Actor, to: Location | None, *, backward: bool) -> None: ...

    def leave(self) -> None: ...

"""The registers of the selected frame. A register that the last move has changed is marked."""

from collections.abc import Sequence

from dbgtui.app.styles import Span
from dbgtui.app.widgets.rows import Rows
from dbgtui.session.base.errors import DebugError, StaleStopError
from dbgtui.session.base.events import SelectionChanged, StateChanged, ValuesChanged
from dbgtui.session.execution.state.process import Stop
from dbgtui.session.session import Session

_NAME_WIDTH = 7


class RegisterList(Rows):
    FOLLOWS = (StateChanged, SelectionChanged, ValuesChanged)
    BORDER_TITLE = "Registers"

    def __init__(self, session: Session) -> None:
        super().__init__(session, classes="pane")
        self._stop: Stop | None = None
        self._values: dict[str, str] = {}
        self._earlier: dict[str, str] = {}
        self._rows: list[list[Span]] = []

    async def catch_up(self) -> None:
        at = self.session.inspector.selection
        values: dict[str, str] = {}
        self.placeholder = str(self.session.control.state)
        if at and self.screen.has_class("-machine"):
            try:
                values = await self.session.machine.registers(at)
            except StaleStopError:
                return
            except DebugError as error:
                self.placeholder = str(error)
            if at.stop is not self._stop:
                is_same = self._stop and self._stop.process is at.process
                self._stop, self._earlier = at.stop, self._values if is_same else {}
            self._values = values
        self._lay_out(values)

    def _lay_out(self, values: dict[str, str]) -> None:
        width = min(18, max(map(len, values.values()), default=0))
        columns = max(1, self.page_size.width // (_NAME_WIDTH + width + 1))
        cells = [
            self._cell(name, value, width) for name, value in values.items() if len(value) <= width
        ]
        self._rows = [
            [span for cell in cells[start : start + columns] for span in cell]
            for start in range(0, len(cells), columns)
        ]
        self.set_row_count(len(self._rows))

    def _cell(self, name: str, value: str, width: int) -> list[Span]:
        has_changed = self._earlier.get(name, value) != value
        digits = value[2:].lstrip("0") or "0"
        return [
            (f"{name:>{_NAME_WIDTH}}", "changed" if has_changed else "name"),
            (" ≔ " if has_changed else "   ", "changed"),
            (value[2 : len(value) - len(digits)].rjust(width - 2 - len(digits)), "faint"),
            (digits, "changed" if has_changed else "plain"),
        ]

    def on_resize(self) -> None:
        self.fall_behind()

    def row(self, index: int) -> Sequence[Span]:
        return self._rows[index]

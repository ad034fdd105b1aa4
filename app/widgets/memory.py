"""The memory pane, which reads its stretch of memory again at each stop."""

from collections.abc import Sequence

from dbgtui.app.styles import Span
from dbgtui.app.widgets.rows import Rows
from dbgtui.session.base.errors import DebugError, StaleStopError
from dbgtui.session.base.events import StateChanged, ValuesChanged
from dbgtui.session.base.model import PERSON
from dbgtui.session.execution.state.process import Stop
from dbgtui.session.inspection.machine import hex_dump
from dbgtui.session.session import Session

_BYTES = 1024
_WIDE_ROW = 83


class MemoryView(Rows):
    FOLLOWS = (StateChanged, ValuesChanged)
    BORDER_TITLE = "Memory"
    BORDER_SUBTITLE = ":memory closes"

    def __init__(self, session: Session) -> None:
        super().__init__(session, classes="pane")
        self._address: int | None = None
        self._data = self._earlier = b""
        self._stop: Stop | None = None
        self._rows: list[tuple[str, str, str]] = []

    def show(self, address: int | None) -> None:
        self._address, self._data, self._earlier = address, b"", b""
        self.display = address is not None
        self.scroll_to_row(0)
        self.fall_behind()

    async def catch_up(self) -> None:
        at, data = self.session.inspector.selection, b""
        self.placeholder = str(self.session.control.state)
        if at and self._address is not None:
            try:
                data = await self.session.machine.read(PERSON, at, self._address, _BYTES)
            except StaleStopError:
                return
            except DebugError as error:
                self.placeholder = str(error)
            if data != self._data or at.stop is not self._stop:
                is_same = self._stop and self._stop.process is at.process
                self._earlier = self._data if is_same else b""
                self._data, self._stop = data, at.stop
        self._rows = list(hex_dump(self._address or 0, data, self._row_bytes))
        self.set_row_count(len(self._rows))

    @property
    def _row_bytes(self) -> int:
        return 16 if self.size.width >= _WIDE_ROW else 8

    def on_resize(self) -> None:
        self.fall_behind()

    def row(self, index: int) -> Sequence[Span]:
        address, digits, text = self._rows[index]
        spans: list[Span] = [(f" {address[2:]} ", "faint")]
        for offset, pair in enumerate(digits.split(), index * len(self._rows[0][2])):
            has_changed = self._earlier[offset : offset + 1] not in (b"", bytes.fromhex(pair))
            style = "changed byte" if has_changed else "faint" if pair == "00" else "plain"
            spans += [(" ", "plain"), (pair, style)]
        return [*spans, (" " * (len(digits) - len(digits.rstrip()) + 2) + text, "string")]

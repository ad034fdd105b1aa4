"""The selected frame's instructions, which are shown on request or in place of missing source."""

from collections.abc import Sequence

from dbgtui.app.highlight import value_spans
from dbgtui.app.styles import Span
from dbgtui.app.widgets.breakpoints import marker_of
from dbgtui.app.widgets.rows import CommandRequested, CursorRows
from dbgtui.app.widgets.session_widget import title
from dbgtui.session.backend import capabilities
from dbgtui.session.base.errors import DebugError, StaleStopError
from dbgtui.session.base.events import BreakpointsChanged, SelectionChanged, StateChanged
from dbgtui.session.base.model import PERSON, Instruction
from dbgtui.session.execution.state.process import Process
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.session import Session
from dbgtui.session.source.locations import Address
from dbgtui.session.source.sources import absence_of

_LISTED = 120
_GUTTER = 5


class Disassembly(CursorRows):
    FOLLOWS = (StateChanged, SelectionChanged, BreakpointsChanged)
    BORDER_TITLE = "Instructions"

    def __init__(self, session: Session) -> None:
        super().__init__(session, classes="pane")
        self._listing: Sequence[Instruction] = ()
        self._at: Viewpoint | None = None
        self._listed: Process | None = None

    @property
    def cursor_address(self) -> Address | None:
        return Address(self._listing[self.cursor].address) if self._listing else None

    async def catch_up(self) -> None:
        at = self.session.inspector.selection
        if at:
            can_list = at.process.offers(capabilities.DISASSEMBLE)
            self._stand_in(can_list and not at.frame.has_source)
        if (
            at
            and at != self._at
            and (self.screen.has_class("-machine") or self.screen.has_class("-no-source"))
        ):
            await self._list(at)
        elif at is None:
            self._at = None

    def _stand_in(self, is_needed: bool) -> None:
        """Take the source pane's place, and its focus, or give them back."""
        screen, source = self.screen, self.screen.query_one("SourceView")
        if is_needed != screen.has_class("-no-source"):
            had_focus = screen.focused is (source if is_needed else self)
            screen.set_class(is_needed, "-no-source")
            if had_focus:
                screen.set_focus(self if is_needed else source)

    async def _list(self, at: Viewpoint) -> None:
        # Machine code cannot be decoded backward with certainty. To show the instructions before
        # the current one, the listing keeps its start from an earlier stop nearby.
        kept = [instruction.address for instruction in self._listing[: _LISTED // 2]]
        is_near = self._listed is at.process and at.frame.address in kept
        try:
            start = kept[0] if is_near else None
            self._listing = await self.session.machine.disassemble(PERSON, at, start, _LISTED)
        except StaleStopError:
            return
        except DebugError as error:
            self._listing, self.placeholder = (), str(error)
        self._at, self._listed = at, at.process
        self.border_title = title(f"Instructions of {at.frame.function}")
        self.border_subtitle = title(absence_of(at.frame))
        self.set_row_count(len(self._listing))
        self.move_cursor(kept.index(at.frame.address or 0) if is_near else 0)

    def _is_current(self, index: int) -> bool:
        return self._at is not None and self._listing[index].address == self._at.frame.address

    def background_of(self, index: int) -> str:
        return "here wash" if self._is_current(index) else super().background_of(index)

    def row(self, index: int) -> Sequence[Span]:
        instruction = self._listing[index]
        breakpoint = self.session.breakpoints.at(Address(instruction.address))
        mnemonic, _, operands = instruction.text.partition(" ")
        return [
            (" ", "plain"),
            marker_of(breakpoint) if breakpoint else (" ", "plain"),
            (" ▶ " if self._is_current(index) else "   ", "here"),
            (f"{instruction.address:x}  ", "faint"),
            (f"{mnemonic:<7} ", "keyword"),
            *value_spans(operands),
            (f"  {instruction.symbol}:" if instruction.symbol else "", "definition"),
        ]

    def clicked(self, index: int, column: int) -> None:
        if column < _GUTTER:
            self.post_message(CommandRequested(f":toggle *{self._listing[index].address:#x}"))

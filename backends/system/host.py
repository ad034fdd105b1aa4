"""What one run needs from this machine: child processes, a terminal and a private folder."""

import contextlib
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path

from dbgtui.backends.system.processes import Children, keep_on_our_death, remove_on_our_death
from dbgtui.backends.system.terminal import Inherited, Terminal, open_terminal
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch
from dbgtui.session.execution.state.states import State, refusal


@contextlib.contextmanager
def _scratch_folder() -> Iterator[Path]:
    """Yield a private folder. Its removal may fail, since a daemon may still be writing there."""
    with tempfile.TemporaryDirectory(prefix="dbgtui-", ignore_cleanup_errors=True) as name:
        remove_on_our_death(Path(name))
        try:
            yield Path(name)
        finally:
            keep_on_our_death(Path(name))


class ProgramHost:
    """Owns a run's child processes, its terminal and its private folder."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self.children = Children(may_be_attached=launch.is_attach)
        self._terminal: Terminal | None = None
        self._size = (80, 24)
        self._is_resizable = False

    @contextlib.asynccontextmanager
    async def opened(
        self,
        printed: Callable[[str], None],
        noticed: Callable[[str], None],
        keeper: contextlib.ExitStack | None = None,
    ) -> AsyncIterator[None]:
        """Everything that is started inside this block is ended when it is left. The private
        folder goes then too, or if there is a `keeper`, when that unwinds."""
        with contextlib.ExitStack() as stack:
            self.scratch = (keeper or stack).enter_context(_scratch_folder())
            terminal: Terminal = (
                Inherited()
                if self._launch.saved_as
                else open_terminal(
                    printed, self._launch.stdin, outlives_us=self._launch.lends_terminal
                )
            )
            self._terminal = terminal
            terminal.resize(*self._size)
            try:
                yield
            finally:
                try:
                    for pid in await self.children.end():
                        noticed(
                            f"ended process {pid}, which the program had left running by itself"
                        )
                finally:
                    self._terminal = None
                    await terminal.close()

    @property
    def terminal(self) -> Terminal:
        if self._terminal is None:
            raise refusal(State.STARTING)
        return self._terminal

    def send_input(self, text: str) -> None:
        if self._launch.is_attach and not self._launch.lends_terminal:
            raise DebugError("An attached program keeps its own terminal; type there.")
        self.terminal.send(text)

    def resize(self, columns: int, lines: int) -> None:
        self._size = columns, lines
        if self._terminal and self._is_resizable:
            self._terminal.resize(columns, lines)

    def allow_resizing(self) -> None:
        """Pass on resizes. A resize signals the program, so the debugger must hold it first."""
        self._is_resizable = True
        self.resize(*self._size)

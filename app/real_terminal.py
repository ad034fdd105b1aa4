"""Lending the real terminal to an editor, or to the program."""

import asyncio
import codecs
import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from textual.app import App, SuspendNotSupported

from dbgtui.session.base.environment import child_environment
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import PERSON
from dbgtui.session.session import Session

_WAY_BACK = b"\x1d"  # Ctrl-]
_RESET = "\x1b[m\x1b[?1l\x1b>\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1049l\x1b[r"


@contextlib.contextmanager
def _suspended(app: App[Any]) -> Iterator[None]:
    """Suspend the screen for the block. The session goes on meanwhile, but nothing is drawn."""
    failure = None
    try:
        with app.batch_update(), app.suspend():
            try:
                yield
            except Exception as error:  # Textual does not resume if an exception passes through.
                failure = error
    except SuspendNotSupported:
        raise DebugError(
            "This terminal has only joined, and cannot be lent; use another."
        ) from None
    app.refresh(layout=True)
    if failure:
        raise failure


async def run_in(app: App[Any], command: Sequence[str]) -> None:
    with _suspended(app):
        try:
            await (await asyncio.create_subprocess_exec(*command, env=child_environment())).wait()
        except OSError as error:
            raise DebugError(f"{command[0]} cannot be run ({error.strerror}); check it.") from None


async def hand_over(app: App[Any], session: Session) -> None:
    """Give the program the real terminal until Ctrl-], or until the program stops or ends.

    A program that is stopped is resumed first.
    """
    if sys.platform == "win32":
        raise DebugError("On Windows a program runs on pipes; type to it with i.")
    import termios
    import tty

    control, output, loop = session.control, session.output, asyncio.get_running_loop()
    terminal, pane_size = control.live_run().backend.terminal, control.programs.terminal_size
    terminal.send_input("")  # A program that takes no input is refused before we suspend.
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    must_redraw = output.is_full_screen

    def show(text: str) -> None:
        with open(2, "wb", closefd=False) as screen:
            screen.write(text.encode(errors="replace"))

    def pass_output(text: str) -> None:
        nonlocal must_redraw
        must_redraw = False
        show(text)

    def pass_keys() -> None:
        keys, way_back, _ = (os.read(0, 4096) or _WAY_BACK).partition(_WAY_BACK)
        with contextlib.suppress(DebugError):
            terminal.send_input(decoder.decode(keys))
        if way_back:
            waiting.cancel()

    if control.stop:
        await control.resume(PERSON)
    with _suspended(app), contextlib.ExitStack() as undo:
        undo.callback(termios.tcsetattr, 0, termios.TCSADRAIN, termios.tcgetattr(0))
        tty.setraw(0)
        undo.callback(show, _RESET)
        show("\r\n[The program has the terminal. Ctrl-] returns to dbgtui.]\r\n")
        show("".join(output.modes.values()))
        output.tap = pass_output
        undo.callback(setattr, output, "tap", None)
        undo.callback(control.programs.resize_terminals, *pane_size)
        loop.add_reader(0, pass_keys)
        undo.callback(loop.remove_reader, 0)
        waiting = asyncio.ensure_future(control.wait(None))
        undo.callback(waiting.cancel)
        while not waiting.done():
            # A full-screen program redraws only when its size changes, and a stopped program never
            # saw the pane's size. So the program is given one line less until it has drawn.
            columns, lines = os.get_terminal_size(2)
            if (size := (columns, max(lines - must_redraw, 0))) != control.programs.terminal_size:
                control.programs.resize_terminals(*size)
            await asyncio.wait([waiting], timeout=0.2)

"""The commands that change what is on the screen, and not the program."""

import os
import shlex
from pathlib import Path

from dbgtui.session import outline
from dbgtui.session.commands.context import Context
from dbgtui.session.errors import DebugError
from dbgtui.session.locations import Line, parse_place
from dbgtui.session.model import PERSON

_GOTO_FORMS = {
    **dict.fromkeys(("code", "codium", "cursor"), ("--goto", "{path}:{line}")),
    **dict.fromkeys(("subl", "hx", "zed"), ("{path}:{line}",)),
}


async def open_source(context: Context, text: str) -> None:
    sources = context.session.sources

    def find() -> dict[str, str]:
        return {str(it.relative_to(sources.workspace)): "" for it in outline.source_files(sources)}

    if not text:
        if (choice := await context.view.pick("Open a file", find)) is None:
            return
        text = str(sources.workspace / choice)
    place = context.location(text) if text.isdecimal() else None
    context.view.show_source(place if isinstance(place, Line) else parse_place(text, sources))


async def open_function(context: Context, _: str) -> None:
    sources, cursor = context.session.sources, context.view.cursor

    places: dict[str, Line] = {}

    def find() -> dict[str, str]:
        for name, at in outline.functions(sources, cursor.path if cursor else None):
            places[f"{name}  {sources.name_of(at.path)}:{at.line}"] = at
        return dict.fromkeys(places, "")

    if choice := await context.view.pick("Go to a function", find):
        context.view.show_source(places[choice])


async def edit(context: Context, _: str) -> None:
    place = context.cursor_line()
    try:
        editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "")
    except ValueError:
        editor = []
    if not editor:
        raise DebugError("There is no editor; set EDITOR, and start dbgtui again.")
    form = _GOTO_FORMS.get(Path(editor[0]).stem, ("+{line}", "{path}"))
    words = [word.format(path=place.path, line=place.line) for word in form]
    await context.view.run_in_terminal([*editor, *words])
    context.view.show_source(place)


async def search(context: Context, text: str) -> None:
    context.view.search(text)


async def _whole_text(context: Context, text: str) -> str:
    """By its path, where it is one, so that no code runs."""
    inspector = context.session.inspector
    at = inspector.selected()
    snapshot, extras = at.stop.snapshot, at.stop.snapshot.debuggee.extras
    try:
        value = await inspector.lookup(PERSON, at, text)
    except DebugError:
        if whole := await snapshot.write(lambda: extras.whole_result(text, at.frame)):
            return whole
        value = await snapshot.watch(text, at.frame)
    return await value.whole_text()


async def view_value(context: Context, text: str) -> None:
    context.view.show_text(text, await _whole_text(context, text))


async def copy_value(context: Context, text: str) -> str:
    whole = await _whole_text(context, text)
    context.view.copy(whole)
    return f"Sent {len(whole):,} characters to the terminal's clipboard."


async def zoom(context: Context, _: str) -> None:
    context.view.zoom()


async def switch_pane(context: Context, text: str) -> None:
    context.view.switch_pane(text)


async def resize(wider: int, taller: int, context: Context, _: str) -> None:
    context.view.resize(wider, taller)


async def hand_over(context: Context, _: str) -> None:
    context.session.control.live_run()
    await context.view.hand_over()


async def focus_console(context: Context, _: str) -> None:
    context.view.focus_prompt("console")


async def type_input(context: Context, text: str) -> None:
    if text:
        await context.session.control.send_input(PERSON, text + "\n")
    else:
        context.view.focus_prompt("input")


async def end_input(context: Context, _: str) -> None:
    await context.session.control.send_input(PERSON, "\x04")


async def show_help(context: Context, _: str) -> None:
    context.view.show_help()


async def leave(context: Context, _: str) -> None:
    context.view.leave()

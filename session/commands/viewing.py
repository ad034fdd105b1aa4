"""The commands that change what is on the screen, and not the program."""

import os
import shlex
from pathlib import Path

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import PERSON
from dbgtui.session.commands.context import CommandContext
from dbgtui.session.source import outline
from dbgtui.session.source.locations import Line, parse_place

_GOTO_FORMS = {
    **dict.fromkeys(("code", "codium", "cursor"), ("--goto", "{path}:{line}")),
    **dict.fromkeys(("subl", "hx", "zed"), ("{path}:{line}",)),
}


async def open_source(context: CommandContext, text: str) -> None:
    sources = context.session.sources

    def find() -> dict[str, str]:
        return {
            str(path.relative_to(sources.workspace)): "" for path in outline.source_files(sources)
        }

    if not text:
        if (choice := await context.display.pick("Open a file", find)) is None:
            return
        text = str(sources.workspace / choice)
    place = context.location(text) if text.isdecimal() else None
    context.display.show_source(place if isinstance(place, Line) else parse_place(text, sources))


async def open_function(context: CommandContext, _: str) -> None:
    sources, cursor = context.session.sources, context.display.cursor

    places: dict[str, Line] = {}

    def find() -> dict[str, str]:
        for name, at in outline.functions(sources, cursor.path if cursor else None):
            places[f"{name}  {sources.name_of(at.path)}:{at.line}"] = at
        return dict.fromkeys(places, "")

    if choice := await context.display.pick("Go to a function", find):
        context.display.show_source(places[choice])


async def edit(context: CommandContext, _: str) -> None:
    place = context.cursor_line()
    try:
        editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "")
    except ValueError:
        editor = []
    if not editor:
        raise DebugError("There is no editor; set EDITOR, and start dbgtui again.")
    form = _GOTO_FORMS.get(Path(editor[0]).stem, ("+{line}", "{path}"))
    words = [word.format(path=place.path, line=place.line) for word in form]
    await context.display.run_in_terminal([*editor, *words])
    context.display.show_source(place)


async def search(context: CommandContext, text: str) -> None:
    context.display.search(text)


async def zoom(context: CommandContext, _: str) -> None:
    context.display.zoom()


async def switch_pane(context: CommandContext, text: str) -> None:
    context.display.switch_pane(text)


async def resize(wider: int, taller: int, context: CommandContext, _: str) -> None:
    context.display.resize(wider, taller)


async def hand_over(context: CommandContext, _: str) -> None:
    context.session.control.live_run()
    await context.display.hand_over()


async def focus_console(context: CommandContext, _: str) -> None:
    context.display.focus_prompt("console")


async def type_input(context: CommandContext, text: str) -> None:
    if text:
        await context.session.control.send_input(PERSON, text + "\n")
    else:
        context.display.focus_prompt("input")


async def end_input(context: CommandContext, _: str) -> None:
    await context.session.control.send_input(PERSON, "\x04")


async def show_help(context: CommandContext, _: str) -> None:
    context.display.show_help()


async def leave(context: CommandContext, _: str) -> None:
    context.display.leave()

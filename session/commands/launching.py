"""The commands that choose what to debug."""

import itertools
import os
import shlex

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import PERSON
from dbgtui.session.commands.context import CommandContext
from dbgtui.session.configurations.file import ConfigurationFile
from dbgtui.session.configurations.inputs import NeedsInputError, process_question
from dbgtui.session.configurations.processes import pid_named
from dbgtui.session.configurations.variables import NeedsFileError


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
    except ValueError:
        raise DebugError("A quote is not closed; close it and try again.") from None


async def launch(context: CommandContext, text: str) -> None:
    folder = context.session.sources.folder
    if {"<", ">", "|"} & set(text.split()):
        raise DebugError("No shell runs this; quote that sign, or start `dbgtui app.py < FILE`.")
    words = _words(text)
    flags = list(itertools.takewhile(("--add", "--native").__contains__, words))
    match words[len(flags) :]:
        case ["-m", module, *args]:
            wanted = Launch(folder, module=module, args=args)
        case [program, *args] if program != "-m":
            wanted = Launch(folder, program=program, args=args)
        case _:
            raise DebugError("Name what to debug, as in :launch app.py or :launch -m pytest.")
    wanted = wanted.changed(native="--native" in flags)
    await context.session.launcher.launch(PERSON, wanted, replace=True, add="--add" in flags)


async def choose_program(context: CommandContext, text: str) -> None:
    control = context.session.control
    runs = control.programs.runs
    if not (control.run and control.programs.are_several):
        raise DebugError("There is no other program; start one with :launch --add PROGRAM.")
    following = runs[(runs.index(control.run) + 1) % len(runs)]
    control.programs.choose(control.programs.named(text) if text else following)


async def attach(context: CommandContext, text: str) -> None:
    target, adapter, *_ = [*_words(text), None, None]
    is_address = bool(target and (":" in target or target.startswith("|")))
    if not (is_address or (target and target.isdecimal())):
        question = process_question(among=target or "")
        if len(question.choices) > 1:
            if (chosen := await context.display.ask(question)) is None:
                return
            target = chosen
    pid, address = (None, target) if is_address else (pid_named(target or ""), None)
    wanted = Launch(context.session.sources.folder, pid=pid, address=address, adapter=adapter)
    await context.session.launcher.launch(PERSON, wanted, replace=True)


async def connect(context: CommandContext, text: str) -> None:
    wanted = Launch(context.session.sources.folder, connect=text)
    await context.session.launcher.launch(PERSON, wanted, replace=True)


async def open_dump(context: CommandContext, text: str) -> None:
    dump, program, *_ = [*_words(text), None]
    wanted = Launch(context.session.sources.folder, program, dump=dump)
    await context.session.launcher.launch(PERSON, wanted, replace=True)


async def configuration(context: CommandContext, text: str) -> str | None:
    sources = context.session.sources
    file = ConfigurationFile.find(context.config, sources, sources.folder)
    name, program, *_ = [
        *([text] if text in file.entries | file.compounds else _words(text)),
        None,
        None,
    ]
    if name is None:
        choices = {
            name: f"{entry.get('type')} {entry.get('request', '')}"
            for name, entry in file.entries.items()
        }
        choices |= dict.fromkeys(file.compounds.keys() - choices.keys(), "several programs")
        name = await context.display.pick(sources.name_of(file.path), lambda: choices)
        if name is None:
            return None
    cursor = context.display.cursor
    named = sources.find(program) if program else None
    file.answers.can_ask, wanted = True, None
    while wanted is None:
        try:
            wanted = file.launch(name, sources.folder, named, cursor.path if cursor else None)
        except NeedsFileError:
            context.display.focus_prompt("console", f":config {shlex.quote(name)} ")
            return f"{name} runs the file that is open, and none is; add its name."
        except NeedsInputError as error:
            if (answer := await context.display.ask(error.question)) is None:
                return None
            file.answers.given[error.question.name] = answer
    await context.session.launcher.launch(PERSON, wanted, replace=True)
    unhonoured = wanted.configured.unhonoured
    return f"Not honoured: {'; '.join(unhonoured)}." if unhonoured else None

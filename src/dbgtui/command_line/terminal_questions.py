"""Questions on the terminal, before the TUI opens."""

import getpass
import sys
from typing import TYPE_CHECKING

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.text import clip, visible

if TYPE_CHECKING:
    from dbgtui.session.configurations.inputs import InputPrompt

_MOST_LISTED = 30


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def ask(question: "InputPrompt") -> str:
    for choice, remark in list(question.choices.items())[:_MOST_LISTED]:
        print(visible(f"  {choice}  {clip(remark, 100)}".rstrip()))
    default = question.default
    if default is None and len(question.choices) == 1:
        [default] = question.choices
    hint = f" [{default}]" if default and not question.is_secret else ""
    read = getpass.getpass if question.is_secret else input
    try:
        return read(visible(f"{question.prompt}{hint} > ")) or default or ""
    except EOFError:
        raise DebugError("Nothing was started, since no answer was given.") from None


def chosen_process(text: str) -> int:
    """Find a process by its id or its name. If several have the name, the person chooses."""
    # These imports are slow, and few commands name a process.
    from dbgtui.session.configurations.inputs import process_question
    from dbgtui.session.configurations.processes import pid_named

    if can_ask() and not text.isdecimal():
        question = process_question(among=text)
        text = ask(question) if len(question.choices) > 1 else text
    return pid_named(text)

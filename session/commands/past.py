"""The commands that ask a recording, and that move through it."""

import asyncio
import functools
import re
from collections.abc import Awaitable, Callable

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import expanded
from dbgtui.session.base.model import PERSON, Move, Reason
from dbgtui.session.base.text import visible
from dbgtui.session.commands import running
from dbgtui.session.commands.context import CommandContext
from dbgtui.session.commands.recording_again import record_again
from dbgtui.session.past.call_filter import CallFilter
from dbgtui.session.past.effect_filter import EFFECT_KINDS, EffectFilter
from dbgtui.session.past.rows import Row, Style
from dbgtui.session.past.why_question import WhyQuestion
from dbgtui.session.source.locations import Line

Handler = Callable[[CommandContext, str], Awaitable[str | None]]

_QUESTION = re.compile(
    r"""(?: (?P<quote>["'])(?P<output>.+)(?P=quote)
          | (?P<line>[0-9]+ | [^\[(]+\.\w+:(?:[0-9]+|/.+/))
          | (?P<path>.+?)
        ) (?:\s+(?P<at>@[0-9,]+))?""",
    re.VERBOSE | re.DOTALL,
)


async def _has_recorded_again(context: CommandContext) -> bool:
    """Offer to run the program again recorded, and return whether the person has accepted.

    Raises a DebugError if the new run has not got to where the person was.
    """
    session = context.session
    if not await context.display.confirm(
        "This run is not recorded. Run it again to here, and record?"
    ):
        return False
    if not await record_again(session):
        raise DebugError(
            "The run is recorded now, and is not where you were; go there and ask again."
        )
    return True


def _lacks_recording(context: CommandContext) -> bool:
    run = context.session.control.run
    return run is not None and not run.recorded and run.backend.can_record


def _offering_to_record(handler: Handler) -> Handler:
    """Wrap a handler that needs a recording, so that it offers to make one if there is none."""

    @functools.wraps(handler)
    async def handle(context: CommandContext, text: str) -> str | None:
        if _lacks_recording(context) and not await _has_recorded_again(context):
            return None
        return await handler(context, text)

    return handle


async def record(context: CommandContext, packages: str) -> None:
    included = {"include": packages.split()} if packages else {}
    await context.session.launcher.restart(PERSON, None, record=True, **included)


async def why(context: CommandContext, text: str) -> None:
    session, question = context.session, _question_in(context, text)
    if _lacks_recording(context) and not await _has_recorded_again(context):
        return
    at = session.inspector.selection
    is_at_frame = (
        at
        and at.frame.path
        and question == WhyQuestion(location=Line(at.frame.path, at.frame.line))
    )
    is_paused = at and at.stop.reason is Reason.PAUSE
    is_failure = at and (at.stop.is_crash or is_paused) and is_at_frame

    async def answer() -> list[Row]:
        causes = await session.past.causes(at) if at and is_failure else []
        return causes or await session.past.why(PERSON, at, question)

    about_run = "it stands here" if is_paused else "it failed"
    subject = about_run if is_failure else question.subject(session.sources)
    await context.display.show_answer(f"Why {subject}", answer())


def _question_in(context: CommandContext, text: str) -> WhyQuestion:
    if not text:
        if pointed := context.display.pointed_at:
            return pointed
        raise DebugError("Put the cursor on a variable, a line or some output, or name a value.")
    match = _QUESTION.fullmatch(text)
    assert match is not None
    if match["output"]:
        return WhyQuestion(output=match["output"], at=match["at"])
    if match["line"]:
        return WhyQuestion(location=context.location(match["line"]), at=match["at"])
    return WhyQuestion(match["path"], at=match["at"])


async def agents_answer(context: CommandContext, _: str) -> None:
    if (answer := context.session.past.agents_answer) is None:
        raise DebugError("No agent has asked why about this run; :why asks for yourself.")
    await context.display.show_answer(answer[0], asyncio.sleep(0, answer[1]))


@_offering_to_record
async def history(context: CommandContext, path: str) -> None:
    session = context.session
    rows = session.past.history(PERSON, session.inspector.selection, path)
    await context.display.show_answer(f"The history of {path}", rows)


@_offering_to_record
async def calls(context: CommandContext, text: str) -> None:
    wanted = CallFilter(under=text) if text.startswith("@") else CallFilter(function=text or None)
    await context.display.show_answer("Calls", context.session.past.calls(PERSON, wanted))


@_offering_to_record
async def explain(context: CommandContext, _: str) -> None:
    async def answer() -> list[Row]:
        found = await context.session.explainer.explain_own(PERSON, lambda _: None)
        rows = [
            row
            for report in found.reports
            for row in (Row(Style.HEADING, visible(report.title)), *report.rows)
        ]
        return rows + [Row(Style.NOTE, visible(line)) for line in found.closing_lines]

    await context.display.show_answer("Why it failed", answer())


@_offering_to_record
async def effects(context: CommandContext, text: str) -> None:
    words = text.split()
    kind = next((name for name in EFFECT_KINDS if words[:1] == [name]), None)
    under = words.pop() if words and re.fullmatch("@[0-9,]+", words[-1]) else None
    wanted = EffectFilter(kind, " ".join(words[bool(kind) :]), under)
    await context.display.show_answer("Effects", context.session.past.effects(PERSON, wanted))


@_offering_to_record
async def whole_call(context: CommandContext, position: str) -> None:
    past = context.session.past
    position = position or await past.position_of(context.session.inspector.selected())
    await context.display.show_answer(
        "What the call did", past.calls(PERSON, CallFilter(at=position))
    )


@_offering_to_record
async def compare(context: CommandContext, file: str) -> None:
    to = context.session.sources.folder / expanded(file) if file else None
    rows = context.session.past.compare(PERSON, to)
    await context.display.show_answer("What only this run did", rows)


@_offering_to_record
async def loop(context: CommandContext, _: str) -> None:
    session, cursor = context.session, context.display.cursor
    at = session.inspector.selected()
    line = cursor.line if cursor and cursor.path == at.frame.path else at.frame.line
    rows = session.past.rounds(PERSON, at, line)
    await context.display.show_answer("The loop, as each round left it", rows)


@_offering_to_record
async def go_to(context: CommandContext, position: str) -> None:
    await context.session.travel.go_to(PERSON, position)


@_offering_to_record
async def present(context: CommandContext, _: str) -> None:
    await context.session.travel.go_to(PERSON, "@now")


@_offering_to_record
async def reverse(context: CommandContext, text: str) -> None:
    to = context.location(text) if text else None
    await context.session.travel.run(PERSON, to, backward=True)


def step_back(move: Move) -> Handler:
    @_offering_to_record
    async def step(context: CommandContext, text: str) -> None:
        await running.step(move, context, text)

    return step


@_offering_to_record
async def save(context: CommandContext, file: str) -> str:
    path = context.session.sources.folder / expanded(file)
    await context.session.past.save(PERSON, path)
    return f"Saved. dbgtui --dump {file} opens it."

"""Putting a question that can run code through the gate, and telling the console its answer."""

import contextlib
from collections.abc import AsyncIterator, Iterator
from contextvars import ContextVar

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.events import Answered, Events, ValuesChanged
from dbgtui.session.base.model import Actor
from dbgtui.session.base.text import clip
from dbgtui.session.gate.activity import Effect, Gate

_is_answering = ContextVar("is_answering", default=False)


class Questions:
    def __init__(self, gate: Gate, events: Events) -> None:
        self._gate = gate
        self._events = events

    @contextlib.asynccontextmanager
    async def asking(
        self, actor: Actor, verb: str, question: str, effect: Effect = Effect.RUNS_CODE
    ) -> AsyncIterator[list[str]]:
        """Log a question that can run code together with its answer, a failure included."""
        failure = None
        async with self._gate.admit(actor, effect, f"{verb} {question}") as activity:
            try:
                with self.answering(actor, question) as answer:
                    yield answer
            except DebugError as error:
                failure, answer = error, [str(error)]
            activity.outcome = clip("".join(answer), 200)
        self._events.emit(ValuesChanged())
        if failure:
            raise failure

    @contextlib.contextmanager
    def answering(self, actor: Actor, question: str) -> Iterator[list[str]]:
        """Tell the console of a question and its answer.

        One WinDbg line may evaluate several expressions. Only the line itself is shown.
        """
        answer: list[str] = []
        is_outermost, token = not _is_answering.get(), _is_answering.set(True)
        try:
            yield answer
        except DebugError as error:
            if is_outermost:
                self._events.emit(Answered(actor, question, str(error), failed=True))
            raise
        finally:
            _is_answering.reset(token)
        if is_outermost:
            self._events.emit(Answered(actor, question, "".join(answer), failed=False))

"""Running a line of WinDbg's language: by the real engine if there is one, else by our table."""

from dbgtui.session.activity import Effect
from dbgtui.session.errors import DebugError
from dbgtui.session.inspector import Viewpoint
from dbgtui.session.model import PERSON, Actor
from dbgtui.session.session import Session
from dbgtui.session.stop import Stop
from dbgtui.session.windbg import running, table
from dbgtui.session.windbg.context import Context, if_known
from dbgtui.session.windbg.syntax import check_line, statements


class WinDbg:
    """One user's prompt, which remembers its thread, its frame and where `u` and `d` left off."""

    def __init__(self, session: Session, actor: Actor) -> None:
        self._session = session
        self._context = Context(session, actor, follows_panes=actor == PERSON)
        self._stop: Stop | None = None

    @property
    def has_engine(self) -> bool:
        run = self._session.control.run
        return bool(run and any(target.debuggee.windbg for target in run.targets))

    async def run(self, line: str, timeout: float | None, *, only_reads: bool = False) -> str:
        """`timeout` is how long a move is waited for. It goes on after that.

        Of a line for the real engine, only the caller that built it can tell that it only reads.
        """
        context = self._context
        context.timeout = timeout
        with self._session.inspector.answering(context.actor, line) as answer:
            check_line(line)
            effect = Effect.READS if only_reads and "@@" not in line else Effect.RUNS_CODE
            lines = await (
                self._pass_on(line, effect) if self.has_engine else self._interpret(line)
            )
            answer.append("\n".join(lines).strip("\n"))
        return answer[0]

    async def wait(self, timeout: float) -> str:
        self._context.timeout = timeout
        return "\n".join(await self._outcome())

    async def break_in(self, timeout: float) -> str:
        control = self._session.control
        if control.stop:
            return "The target is stopped already."
        await control.pause(self._context.actor)
        return await self.wait(timeout)

    async def _interpret(self, line: str) -> list[str]:
        context, control = self._context, self._session.control
        commands = [table.find(command) for command in statements(line)]
        lines: list[str] = []
        async with self._session.gate.admit(context.actor, Effect.READS, f"ran {line}"):
            for handler, arguments in commands:
                if control.stop is not self._stop:
                    self._stop = control.stop
                    context.next_address.pop("u", None)
                try:
                    lines += await handler(context, arguments)
                except DebugError as error:
                    raise DebugError("\n".join([*lines, str(error)])) from None
        return lines

    async def _pass_on(self, line: str, effect: Effect) -> list[str]:
        context, control = self._context, self._session.control
        if control.state.is_moving and line.strip() in ("g", ".lastevent"):
            return await self._outcome() if line.strip() == "g" else [running.BUSY]
        stop, inspector = control.current_stop(), self._session.inspector
        engine = stop.snapshot.debuggee.windbg
        assert engine is not None
        if engine.moves(line):
            self._session.gate.check_in_step(context.actor)
        at = await context.view() if stop.stack.items else Viewpoint.of(stop)
        answer = await inspector.raw_command(context.actor, at, line, effect)
        if control.stop is not stop and not answer:
            return await self._outcome()
        await control.wait(context.timeout)  # A new context, as from .cxr, makes a new stop.
        thread, index = engine.view
        if effect is Effect.READS:
            await engine.go_back()
        view = inspector.viewpoint(stop.thread.target.thread(thread), index)
        if chosen := await if_known(view, None):
            context.choose(chosen)
        return [answer]

    async def _outcome(self) -> list[str]:
        """What cdb prints on stopping comes as output, like all that it prints while running."""
        control = self._session.control
        if not self.has_engine:
            return await running.whereabouts(self._context)
        await control.wait(self._context.timeout)
        if stop := control.stop:
            place = self._session.sources.place_of(stop.frame)
            return [f"{stop.detail or stop.reason.capitalize()}: {stop.frame.function} at {place}"]
        self._context.timeout = 0
        return await running.whereabouts(self._context)

"""Running a line of WinDbg's language, in cdb or kd if one is there, and otherwise ourselves."""

from dbgtui.session.backend import capabilities
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import PERSON, Actor
from dbgtui.session.execution.state.process import Stop
from dbgtui.session.gate.activity import Effect
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.session import Session
from dbgtui.session.windbg import interpreted_commands, running
from dbgtui.session.windbg.client import WinDbgClient, if_known
from dbgtui.session.windbg.syntax import check_line, statements


class WinDbg:
    """One user's prompt, which remembers its thread, its frame and where `u` and `d` left off."""

    def __init__(self, session: Session, actor: Actor) -> None:
        self._session = session
        self._client = WinDbgClient(session, actor, follows_panes=actor == PERSON)
        self._stop: Stop | None = None

    @property
    def has_engine(self) -> bool:
        run = self._session.control.run
        return bool(run and any(process.offers(capabilities.WINDBG) for process in run.processes))

    async def run(self, line: str, timeout: float | None, *, only_reads: bool = False) -> str:
        """Run a line. A move is waited for up to `timeout` seconds, and goes on after that.

        We cannot tell whether a line for cdb only reads, so the caller that built the line says so
        with `only_reads`.
        """
        client = self._client
        client.timeout = timeout
        with self._session.questions.answering(client.actor, line) as answer:
            check_line(line)
            effect = Effect.READS if only_reads and "@@" not in line else Effect.RUNS_CODE
            lines = await (
                self._pass_on(line, effect) if self.has_engine else self._interpret(line)
            )
            answer.append("\n".join(lines).strip("\n"))
        return answer[0]

    async def wait(self, timeout: float) -> str:
        self._client.timeout = timeout
        return "\n".join(await self._outcome())

    async def break_in(self, timeout: float) -> str:
        control = self._session.control
        if control.stop:
            return "The target is stopped already."
        await control.pause(self._client.actor)
        return await self.wait(timeout)

    async def _interpret(self, line: str) -> list[str]:
        client, control = self._client, self._session.control
        commands = [interpreted_commands.find(command) for command in statements(line)]
        lines: list[str] = []
        async with self._session.gate.admit(client.actor, Effect.READS, f"ran {line}"):
            for handler, arguments in commands:
                if control.stop is not self._stop:
                    self._stop = control.stop
                    client.next_address.pop("u", None)
                try:
                    lines += await handler(client, arguments)
                except DebugError as error:
                    raise DebugError("\n".join([*lines, str(error)])) from None
        return lines

    async def _pass_on(self, line: str, effect: Effect) -> list[str]:
        client, control = self._client, self._session.control
        if control.state.is_moving and line.strip() in ("g", ".lastevent"):
            return await self._outcome() if line.strip() == "g" else [running.BUSY]
        stop, inspector = control.current_stop(), self._session.inspector
        engine = self._session.raw.windbg_engine(stop)
        if engine.moves(line):
            self._session.gate.check_up_to_date(client.actor)
        at = await client.viewpoint() if stop.stack.items else Viewpoint.of(stop)
        answer = await self._session.raw.command(client.actor, at, line, effect)
        if control.stop is not stop and not answer:
            return await self._outcome()
        await control.wait(client.timeout)  # A new context, as from .cxr, makes a new stop.
        thread, index = engine.current_frame
        if effect is Effect.READS:
            await engine.go_back()
        viewpoint = inspector.viewpoint(stop.process.thread(thread), index)
        if chosen := await if_known(viewpoint, None):
            client.choose(chosen)
        return [answer]

    async def _outcome(self) -> list[str]:
        """Wait for a stop, and name it in one line. cdb's own report goes to the output pane."""
        control = self._session.control
        if not self.has_engine:
            return await running.whereabouts(self._client)
        await control.wait(self._client.timeout)
        if stop := control.stop:
            place = self._session.sources.place_of(stop.frame)
            return [f"{stop.detail or stop.reason.capitalize()}: {stop.frame.function} at {place}"]
        self._client.timeout = 0
        return await running.whereabouts(self._client)

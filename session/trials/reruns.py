"""Running some of a run's tests again, within a time that is stated."""

import os
import shlex
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from dbgtui.session.backend.backend import Debuggers
from dbgtui.session.base.launch import Launch, TrialPlan
from dbgtui.session.recording.run.tests import Runner, Test, runner_of
from dbgtui.session.trials.trial import Outcome, Trial

_LEAST_SECONDS, _TIMES_THE_RUN = 20, 3


class OutOfTimeError(Exception):
    pass


class Reruns:
    def __init__(
        self, debuggers: Debuggers, first: Outcome, runner: Runner, tell: Callable[[str], None]
    ) -> None:
        self._debuggers = debuggers
        self._runner = runner
        self._launch = _launch_of(first.launch, runner)
        self._tell = tell
        self.limit = max(_LEAST_SECONDS, round(_TIMES_THE_RUN * first.seconds))
        self.count = 0
        self.seconds = 0.0

    @classmethod
    def of(
        cls, debuggers: Debuggers, first: Outcome, tell: Callable[[str], None]
    ) -> "Reruns | None":
        """Return None unless a run was of tests, since nothing else is run again unasked.

        The command that a saved recording names is never run either.
        """
        runner = next(filter(None, map(runner_of, first.recording.processes)), None)
        return cls(debuggers, first, runner, tell) if runner and not first.launch.dump else None

    async def run(self, victim: Test, before: Sequence[str] = (), **plan: bool) -> Outcome:
        """Run a test after some others, with its old seed so that chance is not taken for order."""
        if self.seconds >= self.limit:
            raise OutOfTimeError
        self._tell(f"running {victim.name} again" + (f" after {len(before)} others" * bool(before)))
        trial = TrialPlan([*before, victim.id], **plan)
        launch, began = (
            self._launch.changed(trial=trial, seed=victim.process.seed),
            time.monotonic(),
        )
        self.count += 1
        try:
            outcome = await Trial(self._debuggers, launch).run(self.limit - self.seconds)
        finally:
            self.seconds += time.monotonic() - began
        if outcome.stopped_at is not None:
            raise OutOfTimeError
        return outcome

    def command_for(self, tests: Sequence[str]) -> str:
        runner = self._runner
        if runner.name == "pytest":
            files = (test.partition("::") for test in tests)
            own = [
                os.path.relpath(Path(runner.root, it[0]), runner.folder) + "".join(it[1:])
                for it in files
            ]
            return shlex.join(["pytest", *own])
        is_django = Path(runner.command[1]).name == "manage.py"
        start = [*runner.command[1:2], "test"] if is_django else ["-m", "unittest"]
        return shlex.join(["python", *start, *tests])


def _launch_of(first: Launch, runner: Runner) -> Launch:
    """Return a launch of the test runner alone, even if `make test` or the like has started it."""
    again = first.changed(saved_as=None, only_test=None, stdin=None)
    if not first.command and (first.module or first.program or "") in (
        *runner.command[1:3],
        "pytest",
    ):
        return again
    path = {"PYTHONPATH": runner.python_path} if runner.python_path else {}
    changes = {"program": None, "module": None, "args": (), "adapter": "python", "env": path}
    return again.changed(command=runner.command, cwd=runner.folder, **changes)

"""Running a program again and again, until it has both failed and passed."""

import asyncio
import itertools
import os
from collections.abc import Callable, Coroutine
from dataclasses import dataclass

from dbgtui.session.backend.backend import Debuggers
from dbgtui.session.base.launch import Launch, TrialPlan, new_seed
from dbgtui.session.recording.run.effects import effects_in
from dbgtui.session.recording.run.process import Process
from dbgtui.session.trials.trial import Outcome, Trial

_MOST_AT_ONCE = 8
CHECKS = 3
_MOST_EFFECTS = 10_000
HASH_SEED = "PYTHONHASHSEED"


@dataclass
class Repeats:
    """What the runs have shown. It is filled in as trials end, so Ctrl-C loses nothing."""

    debuggers: Debuggers
    first: Outcome
    timeout: float | None
    tell: Callable[[str], None]
    given: bytes
    """Each run reads this as its input."""
    failing: Outcome | None = None
    passing: Outcome | None = None
    runs: int = 0
    failures: int = 0
    checks: int = 0
    """So many further runs were made, to test which seeds make the program fail."""
    sure_hash_seed: str = ""
    """With this hash seed, the program has failed whatever the other seeds were."""
    is_seed_sure: bool = False

    async def search(self, most: int) -> None:
        self._count(self.first)
        left = iter(range(most - 1))

        async def work() -> None:
            while not (self.failing and self.passing) and next(left, None) is not None:
                self._count(await self._run(TrialPlan(disturbs=True), new_seed()))
                self.tell(f"{self.runs} of {most} runs, {self.failures} failed")

        cores = min(os.cpu_count() or 1, _MOST_AT_ONCE)
        await _together([work() for _ in range(cores if self.is_parallel else 1)])

    def _count(self, outcome: Outcome) -> None:
        self.runs, self.failures = self.runs + 1, self.failures + outcome.has_failed
        if outcome.has_failed:
            self.failing = self.failing or outcome
        else:
            self.passing = self.passing or outcome

    @property
    def is_parallel(self) -> bool:
        """Runs that use files, sockets or other processes could disturb each other."""
        processes = self.first.recording.processes
        return len(processes) == 1 and not _meets_the_world(processes[0])

    async def find_sure_command(self, process: Process) -> None:
        """Look for seeds with which the program always fails, as `process` has done."""
        assert self.failing and self.passing
        self.tell("checking what makes it fail")
        launch = self.failing.launch.changed(trial=self.failing.launch.trial or TrialPlan())
        hashing = launch.changed(trial=TrialPlan(), env={HASH_SEED: process.hash_seed})
        # If a random draw decides, then the passing run's seed passes under any hashing.
        others = [self.passing.launch.seed, *(new_seed() for _ in range(CHECKS - 1))]
        is_first = process.hash_seed and process.seed == launch.seed
        if is_first and await self._always_fails(hashing, others):
            self.sure_hash_seed = process.hash_seed
        else:
            self.is_seed_sure = await self._always_fails(launch, [launch.seed] * CHECKS)

    async def _always_fails(self, launch: Launch, seeds: list[int | None]) -> bool:
        for seed in seeds:
            self.checks += 1
            trial = Trial(self.debuggers, launch.changed(saved_as=None, seed=seed), self.given)
            if not (await trial.run(self.timeout)).has_failed:
                return False
        return True

    async def _run(self, plan: TrialPlan, seed: int) -> Outcome:
        launch = self.first.launch.changed(saved_as=None, trial=plan, seed=seed)
        return await Trial(self.debuggers, launch, self.given).run(self.timeout)


def _meets_the_world(process: Process) -> bool:
    effects = itertools.islice(effects_in(process, range(process.log.end)), _MOST_EFFECTS)
    is_reading = ("(r)", "(rb)", "(rt)")
    uses_sockets = any(file.may_have("socket") for file in process.files)
    return uses_sockets or any(
        effect.kind != "log" and not effect.what.endswith(is_reading) for effect in effects
    )


async def _together(works: list[Coroutine[None, None, None]]) -> None:
    tasks = list(map(asyncio.ensure_future, works))
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

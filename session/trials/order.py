"""Finding the tests after which a victim turns out otherwise than it does alone."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from dbgtui.session.recording.run.tests import Test, tests_in
from dbgtui.session.trials.reruns import Reruns
from dbgtui.session.trials.trial import Outcome


@dataclass
class Order:
    """What is known of one victim. It is filled in as trials end, so Ctrl-C loses nothing."""

    victim: Test
    alone: Outcome | None = None
    together: Outcome | None = None
    """This is the shortest run so far in which the victim turns out otherwise than alone."""
    others: Sequence[str] = field(default_factory=list)
    """These tests have run before the victim in `together`."""
    is_finished: bool = False
    _harmless: set[tuple[str, ...]] = field(default_factory=set)
    """After each of these lists of tests, the victim has turned out as it does alone."""

    @property
    def outcome_alone(self) -> str:
        """The outcome is empty if the victim could not be run alone."""
        return self._outcome_in(self.alone)

    def _outcome_in(self, run: Outcome | None) -> str:
        test = run and run.test_named(self.victim.id)
        return test.outcome if test else ""

    async def run_alone(self, reruns: Reruns) -> None:
        self.alone = self.alone or await reruns.run(self.victim)

    async def search(
        self, reruns: Reruns, suspects: Callable[[], Sequence[str]], *, may_need_another: bool
    ) -> None:
        """`suspects` gives the tests that the recording points at, which spares most trials."""
        await self.run_alone(reruns)
        start = self.victim.span.start
        earlier = [test.id for test in tests_in(self.victim.process) if test.span.stop <= start]
        if self.outcome_alone == "passed":
            await self._find_polluter(reruns, await asyncio.to_thread(suspects), earlier)
        elif self.outcome_alone == "failed" and may_need_another:
            await self._differs(reruns, [], adds_neighbours=True)
            await self._narrow(reruns)
        self.is_finished = True

    async def _find_polluter(
        self, reruns: Reruns, suspects: Sequence[str], earlier: list[str]
    ) -> None:
        for suspect in suspects:
            if await self._differs(reruns, [suspect]):
                return
        if earlier and await self._differs(reruns, earlier):
            await self._narrow(reruns)
        else:
            await self._differs(reruns, [], collects_all=True)

    async def _narrow(self, reruns: Reruns) -> None:
        """Drop ever smaller parts of the other tests, for as long as the outcome stays."""
        await self._bisect(reruns)
        size = len(self.others) // 2
        while size:
            others = list(self.others)
            for start in range(0, len(others), size):
                if (rest := others[:start] + others[start + size :]) and await self._differs(
                    reruns, rest
                ):
                    size = min(size, len(rest) // 2)
                    break
            else:
                size //= 2

    async def _bisect(self, reruns: Reruns) -> None:
        """Usually one test is to blame, and then a harmless half convicts the other half."""
        left = list(self.others)
        while half := len(left) // 2:
            left = left[half:] if await self._differs(reruns, left[half:]) else left[:half]
        if left != list(self.others):
            await self._differs(reruns, left)

    async def _differs(self, reruns: Reruns, others: Sequence[str], **plan: bool) -> bool:
        if not plan and tuple(others) in self._harmless:
            return False
        run = await reruns.run(self.victim, others, **plan)
        if self._outcome_in(run) in ("", "skipped", self.outcome_alone):
            self._harmless.add(tuple(others))
            return False
        self.together, self.others = run, [test.id for test in run.tests[:-1]]
        return True

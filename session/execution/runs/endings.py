"""What the user is told when a run ends, besides how it ended."""

from collections.abc import Iterator

from dbgtui.session.base.endings import Ending
from dbgtui.session.execution.runs.run import Run


def notices_at_end(run: Run, ending: Ending, *, is_named: bool, has_others: bool) -> Iterator[str]:
    """Yield the notices for a run that has ended.

    `is_named` says that the session has several programs, and `has_others` that some of them live
    on.
    """
    if has_others and not ending.is_ours:
        yield f"{run.name}: {ending.text}"
    if ending.code == 0 and (test := run.launch.only_test):
        yield (
            f"{test} has passed alone. Unless you have changed something, another test or "
            "chance makes it fail; dbgtui explain on the whole run finds out which"
        )
    if ending.failed or ending.is_ours:
        return
    yield from run.misses.of_breakpoints(
        run.name if is_named else "", has_children=run.has_children
    )
    # While another program lives, that one may yet get to the place that was run to.
    if not has_others and (text := run.misses.of_destination(has_children=run.has_children)):
        yield text

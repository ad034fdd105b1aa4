"""The program's side of a trial, which is a run that dbgtui starts to test a guess.

A trial runs only chosen tests in a chosen order, or stalls threads. A file in the recording's
folder says which.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from os import environ, sep
from typing import Any

from .disturbing import Disturber
from .options import TRIAL_FILE
from .recorder import Recorder

_SWITCHED_OFF = {
    **dict.fromkeys(("numprocesses", "maxfail", "reruns"), 0),
    **dict.fromkeys(("lf", "failedfirst", "newfirst", "stepwise", "usepdb", "distload"), False),
    **dict.fromkeys(("xmlpath", "htmlpath", "report_log", "cov_fail_under"), None),
    "dist": "no",
}
"""These options of pytest's would choose or reorder tests, or overwrite the real run's reports."""


def adapters_for_trial(recorder: Recorder) -> list[Callable[[str, Any], None]]:
    """Return the functions that patch imported modules for a trial, or none in an ordinary run."""
    folder = recorder.options.folder + sep
    try:
        with open(folder + TRIAL_FILE, encoding="utf-8", newline="\n") as file:
            words, *tests = file.read().split("\n")
    except OSError:
        return []
    environ["COVERAGE_FILE"] = folder + "coverage"
    disturber = Disturber(recorder.seed, recorder.options.packages)
    disturbing = [disturber.adapt] if "disturbs" in words else []
    return [_Choice(tests, words.split()).adapt, *disturbing]


class _Choice:
    """The patches that make pytest or unittest run only the trial's tests, in its order."""

    def __init__(self, tests: list[str], words: list[str]) -> None:
        self._tests = tests
        self._collects_all = "collects_all" in words
        self._adds_neighbours = "adds_neighbours" in words

    def adapt(self, name: str, module: Any) -> None:
        if name == "_pytest.config":
            _follow(module.Config, "parse", self._configure)
        elif name == "_pytest.cacheprovider":
            module.Cache.set = lambda *_: None  # `--last-failed` must still find the failures.
        elif name == "_pytest.main" and self._tests:
            _follow(module.Session, "perform_collect", self._choose_items)
        elif name == "unittest.runner" and self._tests:
            run = module.TextTestRunner.run
            module.TextTestRunner.run = lambda runner, suite: run(runner, self._suite_of(suite))

    def _configure(self, config: Any) -> None:
        for options in (config.option, config.known_args_namespace):
            vars(options).update(
                {n: off for n, off in _SWITCHED_OFF.items() if hasattr(options, n)}
            )
            getattr(options, "cov_report", {}).clear()
        if self._tests and not self._collects_all:
            root = getattr(config, "rootpath", None) or config.rootdir
            files = dict.fromkeys(test.partition("::")[0] for test in self._tests)
            config.args[:] = [f"{root}{sep}{file}" for file in files]
            config.option.pyargs = False

    def _choose_items(self, session: Any) -> None:
        items = {item.nodeid: item for item in session.items}
        session.items[:] = self._chosen(items, lambda test: test.partition("::")[0])

    def _suite_of(self, suite: Any) -> Any:
        tests = {test.id(): test for test in _flattened(suite)}
        return type(suite)(self._chosen(tests, lambda test: test.rsplit(".", 2)[0]))

    def _chosen(self, found: dict[str, Any], file_of: Callable[[str], str]) -> list[Any]:
        # pytest-xdist adds a test's group to its id.
        wanted = [
            test_id if test_id in found else test_id.rpartition("@")[0] for test_id in self._tests
        ]
        others = (
            test_id
            for test_id in found
            if test_id not in wanted and file_of(test_id) == file_of(wanted[-1])
        )
        ids = [*others, *wanted] if self._adds_neighbours else wanted
        return [found[test_id] for test_id in ids if test_id in found]


def _follow(owner: Any, name: str, action: Callable[[Any], None]) -> None:
    original = getattr(owner, name)

    def method(self: Any, *given: Any, **named: Any) -> Any:
        result = original(self, *given, **named)
        action(self)
        return result

    setattr(owner, name, method)


def _flattened(suite: Any) -> Iterator[Any]:
    for member in suite:
        yield from [member] if hasattr(member, "id") else _flattened(member)

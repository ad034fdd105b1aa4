"""Runs unittest modules, and writes what came of each test to a file: `run_suite.py OUT MODULE…`."""

import re
import sys
import unittest


class Outcomes(unittest.TestResult):
    def stopTest(self, test):
        super().stopTest(test)
        problems = self.errors + self.failures
        outcome = "failed" if problems else "skipped" if self.skipped else "passed"
        detail = problems[0][1] if problems else ""
        self.errors, self.failures, self.skipped = [], [], []
        with open(RESULTS, "a") as results:  # noqa: PTH123
            print(ascii((test.id(), outcome, detail)), file=results)


def without_endless_ones(suite):
    """Under `_testcapi.set_nomemory` no hook can run, and Python tries ours again for ever."""
    for each in suite:
        if isinstance(each, unittest.TestSuite):
            yield from without_endless_ones(each)
        elif not re.search("no_?memory|memory_?error", each.id(), re.IGNORECASE):
            yield each


def never_called():
    return "a breakpoint stands here"


if __name__ == "__main__":
    RESULTS, *names = sys.argv[1:]
    del sys.argv[1:]
    tests = without_endless_ones(unittest.defaultTestLoader.loadTestsFromNames(names))
    unittest.TestSuite(tests).run(Outcomes())

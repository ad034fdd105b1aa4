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


def comparable(suite):
    """Not those that time themselves, nor those that leave no memory for a hook to run in."""
    for each in suite:
        if isinstance(each, unittest.TestSuite):
            yield from comparable(each)
        elif not re.search("performance|no_?memory|memory_?error", each.id(), re.IGNORECASE):
            yield each


def never_called():
    return "a breakpoint stands here"


if __name__ == "__main__":
    RESULTS, *names = sys.argv[1:]
    del sys.argv[1:]
    tests = comparable(unittest.defaultTestLoader.loadTestsFromNames(names))
    unittest.TestSuite(tests).run(Outcomes())

"""Runs unittest modules, and writes what came of each test to a file: `run_suite.py OUT MODULE…`."""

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


def never_called():
    return "a breakpoint stands here"


if __name__ == "__main__":
    RESULTS, *names = sys.argv[1:]
    del sys.argv[1:]
    unittest.defaultTestLoader.loadTestsFromNames(names).run(Outcomes())

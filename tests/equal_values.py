"""Programs in which every value is 1, so that only the operations can tell where one came from.

A program writes `V` for a value, and leaves its result in `found`. The truth comes from the same
program with each line's number as its value.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MARKED = re.compile("unknown|inferred|too often|too many items|not recorded")
_TRAIL_ROW = re.compile(r"(?m)^@\d+ \S+ at app\.py:(\d+) · .*$")


class Program:
    def __init__(self, lines, *, is_in_function):
        """A function's locals are not logged where they are read, as globals are."""
        self.lines = [*lines, "print(found)  # ask"]
        if is_in_function:
            self.lines = ["def main():", *(f"    {line}" for line in self.lines), "main()"]

    def source(self, *, are_equal=True):
        numbered = enumerate(self.lines, 1)
        lines = (re.sub(r"\bV\b", "1" if are_equal else str(line), text) for line, text in numbered)
        return "\n".join(lines) + "\n"

    def true_origin(self):
        printed = []
        namespace = {"print": printed.append, "__name__": "__main__"}
        with ThreadPoolExecutor() as thread:  # The program may start an event loop of its own.
            thread.submit(exec, self.source(are_equal=False), namespace).result()
        return printed[0]

    async def record(self, python, *, are_equal=True):
        source = self.source(are_equal=are_equal)
        assert "breakpoint" in await python.launch(source, "ask", record=True, replace=True)


def last_line_in(reply):
    return int(_TRAIL_ROW.findall(reply)[-1])


def cases_in(name):
    """Return the lines of each case of a file, by the title that follows its `---`."""
    cases = Path(__file__).with_name("programs").joinpath(name).read_text().split("--- ")[1:]
    return {title: lines for title, *lines in (case.strip().splitlines() for case in cases)}

"""What a plain run leaves to `pytest --thorough`, so that CI ends within ten minutes."""

import re

# A test that runs on both of a pair takes only the second, unless it is marked `every_version`.
PAIRS = [
    ("lldb-dap-19", "lldb-dap-21"),
    ("gdb-14", "gdb"),
    ("debugpy", "python"),
    ("own", "3.8"),
    ("3.12", "3.14"),
    ("3.14", "3.15"),
    ("old-libraries", "services"),
    ("old-libraries", "new-frames"),
    ("legacy", "auto"),
]


def left_to_thorough(items):
    names = {item.nodeid for item in items}
    return [
        item
        for item in items
        if item.get_closest_marker("thorough")
        or (not item.get_closest_marker("every_version") and names & _twins_of(item.nodeid))
    ]


def _twins_of(name):
    twins = (re.sub(rf"(?<=[\[-]){re.escape(one)}(?=[\]-])", other, name) for one, other in PAIRS)
    return set(twins) - {name}

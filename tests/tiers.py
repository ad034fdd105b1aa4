"""What a plain run leaves to `pytest --thorough`, so that CI ends within twenty minutes."""

import re
import zlib

# A test that runs on both of a pair takes only the second, unless it is marked `every_version`.
PAIRS = [
    ("lldb-dap-19", "lldb-dap-21"),
    ("gdb-14", "gdb"),
    ("debugpy", "python"),
    ("old-libraries", "services"),
    ("old-libraries", "new-frames"),
    ("legacy", "auto"),
]
# The live engine's tests run on every Python. The others, of which the recorder's take the longest,
# run on the oldest, the newest, and one of those between, which the test's name picks.
_ON_EVERY_PYTHON = re.compile(r"tests/engine/test_\w+\.py")
_PYTHON = re.compile(r"(?<=[\[-])(3\.\d+|own)(?=[\]-])")


def left_to_thorough(items):
    names = {item.nodeid for item in items}
    spared = _on_spared_pythons(name for name in names if not _ON_EVERY_PYTHON.match(name))
    return [
        item
        for item in items
        if item.get_closest_marker("thorough")
        or (
            not item.get_closest_marker("every_version")
            and (item.nodeid in spared or names & _twins_of(item.nodeid))
        )
    ]


def _twins_of(name):
    twins = (re.sub(rf"(?<=[\[-]){re.escape(one)}(?=[\]-])", other, name) for one, other in PAIRS)
    return set(twins) - {name}


def _on_spared_pythons(names):
    by_test = {}
    for name in names:
        if version := _PYTHON.search(name):
            minor = 11 if version[0] == "own" else int(version[0].partition(".")[2])
            by_test.setdefault(_PYTHON.sub("", name), {})[minor] = name
    spared = set()
    for test, by_version in by_test.items():
        if between := sorted(by_version)[1:-1]:
            del between[zlib.crc32(test.encode()) % len(between)]
            spared |= {by_version[minor] for minor in between}
    return spared

"""What the tests of recorded queries, HTTP calls and requests share."""

import os
import re

import pytest

from dbgtui.session.base.model import PERSON
from dbgtui.session.recording.run.effects import effects_in
from dbgtui.session.recording.store.records import RecordFile, unpacked

ZSTANDARD = b"\x28\xb5\x2f\xfd"
twin_if_thorough = pytest.mark.parametrize(
    "probes", ["compiled", pytest.param("twin", marks=pytest.mark.thorough)], indirect=True
)


async def record(python, source):
    """Runs a program to the line that ends in `# ask`, past the requests that fail."""
    reply = await python.launch(source, "ask", record=True)
    while "· exception ·" in reply.partition("\n")[0]:
        reply = await python.agent("continue")
    assert "· breakpoint 1 ·" in reply, f"{reply}\n{await python.agent('output')}"


def all_effects(python, kind):
    [process] = python.agent.host.session.past.recording.processes
    return [it for it in effects_in(process, range(process.log.end)) if it.kind == kind]


def mark_of(python, effect):
    """Returns the comment at the end of the line that has caused an effect."""
    if effect.cause is None:
        return None
    site = effect.cause.site
    return site.path.read_text().splitlines()[site.line - 1].partition("  # ")[2]


def steady(reply):
    """Returns a reply's lines without positions, numbers of objects, ports and durations."""
    reply = re.sub(r"@\d+ | #\d+| · [\d,.]+ m?s\b(?: in all)?|(?<=127\.0\.0\.1):\d+", "", reply)
    return reply.splitlines()


async def saved_bytes(python):
    """Saves the recording, and returns all that the file holds, decompressed."""
    path = python.project.folder / "saved.rec"
    await python.agent.host.session.past.save(PERSON, path)
    file = path.open("rb")
    file.readline()
    parts = [path.read_bytes()]
    for each in RecordFile(file).records():
        blobs = map(each.packed_blob, range(len(each.facts["sizes"])))
        parts += [unpacked(blob) for blob in blobs if blob.startswith(ZSTANDARD)]
    return b"\n".join(parts)


def by_mark(python, kind):
    """Returns each effect's text, what it was given and its outcome, under its line's comment."""
    found = {}
    for effect in all_effects(python, kind):
        texts, outcome = effect.details.texts, effect.details.outcome
        parts = effect.what, texts.get("parameters"), texts.get("sent"), "→", outcome
        line = " ".join(filter(None, [*parts, texts.get("received")]))
        found.setdefault(mark_of(python, effect), []).append(" ".join(steady(line)))
    return found


async def outside_of(python, path):
    """Returns what `why` says from the first effect on. It must have no gap and no connection."""
    reply = await python.agent("why", path=path)
    assert not re.search(r"unknown|(?<!_)(db|session|pool|client|engine) = <", reply), reply
    lines = [line.strip() for line in steady(reply)]
    first = next((n for n, it in enumerate(lines) if re.match("sql |http |request ", it)), None)
    assert first is not None, reply
    return lines[first:]


async def check_harmless(python):
    """The twin of the probes has a frame of its own, which Python before 3.11 cannot leave out of
    a traceback. There, and only there, that frame may be printed too."""
    if not (
        python.version in ("3.8", "3.9", "3.10") and os.environ.get("DBGTUI_PROBES") == "python"
    ):
        return await python.prints_as_alone()
    return await python.prints_as_alone(but_for=re.compile(r'  File ".*probes\.py", .* in around'))

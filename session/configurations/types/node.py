"""The configuration types of js-debug."""

import itertools
import re

from dbgtui.session.configurations.entry import Entry
from dbgtui.session.configurations.types.common import Fields, address_of


def from_node(entry: Entry, fields: Fields) -> Fields:
    # Steps pass over Node's internals and modules anyway, and with anything in `skipFiles` a pause
    # takes js-debug seconds.
    skipped = entry.words("skipFiles")
    if skipped := [
        pattern for pattern in skipped if not re.search("node_(internals|modules)", pattern)
    ]:
        entry.rest["skipFiles"] = skipped
    entry.decline("runtimeVersion")
    command = entry.words("command")
    arguments = entry.words("runtimeArgs")
    if port := entry.number("attachSimplePort"):
        entry.rest |= {"attachSimplePort": port, "continueOnAttach": True}
    else:  # js-debug opens the inspector by itself.
        given = itertools.pairwise(["", *arguments])
        arguments = [
            argument
            for last, argument in given
            if last != "--inspect-port" and not argument.startswith("--inspect")
        ]
    if "remoteRoot" in entry.rest:
        entry.rest.setdefault("localRoot", str(entry.folder))
    more = address_of(entry, fields, "address", 9229) | {"adapter": "node"}
    entry.drop("port")
    if command:
        entry.rest["runtimeExecutable"], *arguments = command
    elif not (program := fields["program"]):
        if (arguments or fields["args"]) and not fields.get("attaches"):
            entry.rest.setdefault("runtimeExecutable", "node")
    elif not (entry.folder / program).is_file():
        endings = (
            ending
            for ending in (".js", "/index.js")
            if (entry.folder / (program + ending)).is_file()
        )
        more["program"] = program + next(endings, "")
    return more | {"runtime_args": arguments}

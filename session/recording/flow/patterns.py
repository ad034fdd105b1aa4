"""The part of a subject that a `case` has captured."""

from typing import Any

from dbgtui.session.recording.flow.reads import stored_attribute
from dbgtui.session.recording.run.values import contradicts
from dbgtui.session.recording.state.copies import class_numbered, copy_of
from dbgtui.session.recording.state.heap import part_of
from dbgtui.session.recording.state.sources import Copied, Source
from dbgtui.session.recording.state.uses import Use


def captured_by(target: Use) -> Source | None:
    """Return the source of what a variable has captured, or None if no pattern has set it.

    Which alternative has matched is not logged, so the link is inferred if several fit the value.
    """
    subject = target.operand("")
    if subject is None or "or_paths" not in target.site.facts:
        return None
    paths = (target.site.facts["path"], *target.site.facts["or_paths"])
    found = [_along(path, subject, target) for path in paths]
    fitting = [part for part in found if part and not contradicts(part.value, target.value)]
    if not fitting:
        return Source.unknown("a pattern has taken it by a way that is not recorded")
    known = [part for part in fitting if part.value] or fitting
    return known[0].inferred(None in found or any(part != known[0] for part in fitting))


def _along(path: list[Any], subject: Use, target: Use) -> Source | None:
    source: Source | None = Source.of(subject)
    for step in path:
        kind = step[0] if isinstance(step, list) else ""
        if source and kind == "attribute":
            source = _attribute(source, step[1], target)
        elif source and kind == "position":
            source = _positional(source, step[1], target)
        elif source and kind == "others":
            source = Source(None, Copied(source, target.end))
        elif source:
            source = part_of(source, step, subject, target.end)
    return source


def _attribute(whole: Source, name: str, target: Use) -> Source | None:
    found = stored_attribute(whole, target.process, name, target.end)
    return found and found.inferred(whole.is_inferred)


def _positional(whole: Source, index: int, target: Use) -> Source | None:
    """The pattern's own class is not logged, so the link is inferred where the bases disagree."""
    process = target.process
    birth = copy_of(process, whole.value, target.end)
    bases = (
        class_numbered(process, base, target.end) for base in (birth.kind.bases if birth else ())
    )
    listed = [base.facts["match_args"][index:] for base in bases if "match_args" in base.facts]
    if not listed:
        return whole if whole.value else None  # `int(number)` and its like capture the subject.
    names = [later[0] for later in listed if later]
    found = _attribute(whole, names[0], target) if names else None
    return found and found.inferred(len(set(names)) > 1)

"""The part of a subject that a `case` has captured through a class pattern."""

from dbgtui.session.recording.flow.reads import member_of
from dbgtui.session.recording.state.copies import class_numbered, copy_of
from dbgtui.session.recording.state.heap import part_of
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use

_OF_CLASS_PATTERNS = ("attribute", "position")


def captured_by(target: Use) -> Source | None:
    """Return the source of what a variable has captured, or None if no class pattern led to it."""
    path, subject = target.site.facts.get("path", ()), target.operand("")
    kinds = [step[0] if isinstance(step, list) else "" for step in path]
    if subject is None or not any(kind in _OF_CLASS_PATTERNS for kind in kinds):
        return None
    source: Source | None = Source.of(subject)
    for kind, step in zip(kinds, path, strict=True):
        if source and kind == "attribute":
            source = _attribute(source, step[1], target)
        elif source and kind == "position":
            source = _positional(source, step[1], target)
        elif source:
            source = part_of(source, step, subject, target.end)
    return source or Source.unknown("a pattern has taken it by a way that is not recorded")


def _attribute(whole: Source, name: str, target: Use) -> Source | None:
    birth = copy_of(target.process, whole.value, target.end)
    if birth is None or (birth.kind.intercepts(name) and name not in birth.kind.fields):
        return None
    found = member_of(whole, target.process, name, target.end, is_attribute=True)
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

"""The attributes that are set with no store of their own: through `__dict__`, or by the generated
`__init__` of a dataclass that a subclass calls."""

from dbgtui.session.recording.state.changes import Action, Change
from dbgtui.session.recording.state.copies import Copy, class_numbered
from dbgtui.session.recording.state.heap import Arguments, Operation
from dbgtui.session.recording.state.side_doors import writer_through
from dbgtui.session.recording.state.sources import Derived, Source
from dbgtui.session.recording.state.uses import Use, evaluation_around
from dbgtui.session.recording.store.layout import Fixed


def stored_in_bulk(birth: Copy, suspect: Change) -> tuple[Use, dict[str, Source]] | None:
    """Return the operation that a suspect turns out to be and what it has set, or else None."""
    use, mention = suspect.use, suspect.event
    if suspect.action is not Action.SUSPECT or use is None or mention is None:
        return None
    if site := writer_through(use.site):
        use = evaluation_around(site, mention)
        stored = _through_dict(use, suspect) if use.event else None
    else:
        is_call = use.site.kind == "call" and use.site.name == "__init__" and use.event
        stored = _by_generated_init(birth, use, suspect) if is_call else None
    return None if stored is None else (use, stored)


def _through_dict(use: Use, suspect: Change) -> dict[str, Source] | None:
    operation = Operation(Change(Action.STORE, use.end, suspect.mention, use))
    try:
        key, value = operation.argument(0), operation.argument(1)
        pairs = [(key, value)] if use.site.kind == "store" and key and value else operation.pairs()
    except ValueError:
        return None
    named = {str(key.value.data): value for key, value in pairs if key.value and key.value.is_plain}
    is_all = all(key.value and key.value.is_plain for key, _ in pairs)
    return named if is_all and not use.operand("*") else None


def _by_generated_init(birth: Copy, use: Use, suspect: Change) -> dict[str, Source] | None:
    bases = (class_numbered(birth.process, number, birth.end) for number in birth.kind.bases)
    fields = {
        tuple(base.fields)
        for base in bases
        if base.facts.get("initializer") == use.callee.name and not base.facts.get("is_model")
    }
    arguments, skipped = Arguments(use), int(use.callee.receiver is None)
    first = arguments.get(0)
    is_self = suspect.mention.site == Fixed.RECEIVER or (
        skipped and first and birth.value.is_same(first.value)
    )
    if len(fields) != 1 or not is_self or not arguments.are_known:
        return None
    return {
        name: arguments.get(index, name) or Source(None, Derived([]), verb="its default")
        for index, name in enumerate(fields.pop(), skipped)
    } or None

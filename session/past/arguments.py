"""Finding the expression that a caller passed for a parameter."""

from dbgtui.session.past.leads import Made, Sought
from dbgtui.session.past.operands import value_of
from dbgtui.session.recording.events import Event, Moment
from dbgtui.session.recording.sites import Site

_NO_MATCH, _UNPACKED, _SAME_OBJECT, _BY_PLACE, _BY_KEYWORD = range(5)


def argument_for(parameter: Event, statement: Site, at: Moment, sought: Sought) -> Made | None:
    """A statement may make many calls, some through unrecorded code, so the best match wins."""
    function = parameter.call.function
    stars = {site: label for label, site in function.operands}[parameter.site]
    keyword = f"[{parameter.site.name!r}]"
    if stars in ("*", "**"):
        keyword, sought = sought.member if stars == "**" else "", sought.item
    calls = [each for each in statement.and_operands() if each.kind == "call"]
    named = [each for each in calls if each.name in function.name.split(".")[-2:]]
    matches = []
    for call in named or calls:
        placed = None if stars else _in_its_place(parameter, call)
        for label, operand in call.operands:
            value, inner = value_of(operand, at), sought
            if label in ("*", "**"):
                rank = _UNPACKED if sought.is_held_by(value) else _NO_MATCH
                inner = sought.within(keyword if label == "**" else "?", value)
            elif label and label == keyword and sought.fits(value):
                rank = _BY_KEYWORD
            elif operand is placed and sought.fits(value) and (named or value):
                rank = _BY_PLACE
            elif value and sought.is_surely(value) and (value.identity or stars == "*"):
                rank = _SAME_OBJECT
            else:
                rank = _NO_MATCH
            matches.append((rank, Made(operand, at, inner)))
    rank, best = max(matches, key=lambda match: match[0], default=(_NO_MATCH, None))
    return best if rank else None


def _in_its_place(parameter: Event, call: Site) -> Site | None:
    function = parameter.call.function
    parameters = [site for _, site in function.operands]
    is_method = "." in function.name and parameters[0].name in ("self", "cls")
    index = parameters.index(parameter.site) - is_method
    plain = [operand for label, operand in call.operands if not label]
    is_counted = not any(label == "*" for label, _ in call.operands)
    return plain[index] if is_counted and 0 <= index < len(plain) else None

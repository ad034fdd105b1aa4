"""The values that one run of a statement has read, which a condition's row lists."""

from dbgtui.session.recording.flow.trails import NAMED, Trail, trail_from
from dbgtui.session.recording.run.events import Event, Moment, end_of_run
from dbgtui.session.recording.run.sites import READS
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use


def operands_read_by(run: Event, before: int | None = None) -> list[Trail]:
    """Return the trails of the variables, members and calls that a run has evaluated."""
    call, end = run.call, end_of_run(run)
    end = min(before or end, end)
    trails: dict[str, Trail] = {}
    has_walrus = ":=" in run.site.text or run.site.text.startswith("match ")
    own = (it for it in call.sites(*NAMED, "call") if it.statement is run.site and not it.is_hidden)
    for site in own:
        use = Use(site, call, end)
        if _is_inside_another(use, run) or _is_of_past_round(use, run):
            continue
        # The statement may set a local again, or change its object, after it has read it.
        is_early = site.kind == "local" and site.scope.kind == "function" and not has_walrus
        use = Use(site, call, run.place + 1) if is_early and not site.entry_site else use
        has_run = use.event.place > run.place if use.event else site.kind == "local"
        if has_run and use.value:
            trail = trail_from(Source.of(use), Moment(call, use.end), site.text)
            if trail.is_worth_asking and (site.kind != "call" or trail.stops):
                trails.setdefault(trail.label, trail)
    return list(trails.values())


def _is_inside_another(use: Use, run: Event) -> bool:
    """Tell whether a use is the `order` of an `order.rate` that was read without failing."""
    parent = use.site.parent
    if parent is None or parent.kind not in NAMED or parent.label_of(use.site) != "owner":
        return False
    is_method = parent.parent is not None and parent.parent.operand("callee") is parent
    is_slice = (key := parent.operand("key")) is not None and key.kind == "slice"
    whole = None if is_method or is_slice else Use(parent, use.call, use.before).event
    return whole is not None and whole.place > run.place


def _is_of_past_round(use: Use, run: Event) -> bool:
    """Tell whether a use rests on the variable of a comprehension that has made all its rounds."""
    parts = list(use.site.and_operands())
    scopes = (site.scope for site in parts if site.kind in READS)
    around = (scope for scope in scopes if scope.kind == "comprehension" and scope not in parts)
    return any(Use(scope, use.call, use.before).place > run.place for scope in around)

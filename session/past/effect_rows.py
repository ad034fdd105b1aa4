"""One effect, or several like ones, as a row."""

import re
from collections.abc import Callable, Sequence

from dbgtui.session.base.text import clip, plural
from dbgtui.session.past.rows import Row, Rows, Style
from dbgtui.session.recording.run.effects import Effect

_LONGEST_WHAT, _LONGEST_DETAIL = 150, 70
_LONG_COLUMN_LIST = re.compile(r"(?i)\b(SELECT|RETURNING) (?:(?! FROM )[^()]){50,}(?= FROM |$)")


def effect_row(
    effects: Sequence[Effect], rows: Rows, depth: int, more: Callable[[Rows], None] | None = None
) -> Row:
    """Return one row for like effects, which shows the first and the sum of their times."""
    first, cause = effects[0], effects[0].cause
    times = [effect.details.nanoseconds for effect in effects]
    count = f"×{len(effects):,} " if effects[1:] else ""
    time = "has not ended" if None in times else duration(sum(filter(None, times)))
    time += " in all" if effects[1:] and None not in times else ""
    site = cause and (cause.site if cause.site.statement.span[3] >= 0 else cause.site.statement)
    return Row(
        Style.EFFECT,
        f"{count}{told(first)} · {time}",
        depth,
        first.position,
        first.kind,
        rows.place(site) if site else "",
        remarks=rows.process_of(first.process),
        site=site and site.statement,
        more=more,
    )


def told(effect: Effect) -> str:
    texts, what = effect.details.texts, " ".join(effect.what.split())
    if "message" in texts:
        what = f"{what.partition(': ')[0]}: {' '.join(texts['message'].split())}"
    if effect.kind == "sql":
        what = _LONG_COLUMN_LIST.sub(r"\1 …", what)
    given = "" if "message" in texts else texts.get("parameters") or texts.get("sent")
    parts = [clip(what, _LONGEST_WHAT), given and f"with {_brief(given)}"]
    result = [clip(outcome_of(effect), _LONGEST_WHAT), _brief(texts.get("received", ""))]
    return " ".join(filter(None, [*parts, "→" if any(result) else "", *result]))


def outcome_of(effect: Effect) -> str:
    details = effect.details
    fetched = "" if details.fetched is None else f"{plural(details.fetched, 'row')} fetched"
    return details.outcome or fetched


def _brief(text: str) -> str:
    return clip(" ".join(text.split()), _LONGEST_DETAIL)


def duration(nanoseconds: int) -> str:
    milliseconds = nanoseconds / 1e6
    if milliseconds >= 1_000:
        return f"{milliseconds / 1_000:,.1f} s"
    return f"{milliseconds:.{2 if milliseconds < 1 else 1 if milliseconds < 100 else 0}f} ms"

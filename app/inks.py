"""Colours by meaning, taken from the theme, and the one way that text becomes a screen line."""

import functools
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.strip import Strip
from textual.theme import Theme

from dbgtui.session.text import clip, visible

_KEPT_STRIPS = 512

THEME = Theme(
    name="dbgtui",
    primary="#7aa2f7",
    secondary="#5fd0c5",
    accent="#c49bf5",
    warning="#f2c074",
    error="#f7768e",
    success="#9ed67a",
    foreground="#ccd3ea",
    background="#14161f",
    surface="#1b1e2b",
    panel="#252a3c",
    variables={"footer-key-foreground": "#7aa2f7", "footer-background": "#14161f"},
)

Span = tuple[str, str | Style]
"""Text with its ink: a name from `Inks`, or a style that the program chose."""


def reinked(spans: Sequence[Span], stretches: Sequence[tuple[int, int]], ink: str) -> list[Span]:
    if not stretches:
        return list(spans)
    inks = [own for piece, own in spans for _ in piece]
    for start, end in stretches:
        inks[start:end] = [ink] * (end - start)
    cells = zip("".join(piece for piece, _ in spans), inks, strict=False)
    return [("".join(it for it, _ in run), own) for own, run in groupby(cells, itemgetter(1))]


class Inks:
    def __init__(self, theme: Theme) -> None:
        generated = theme.to_color_system().generate()
        names = ("primary", "secondary", "accent", "warning", "error", "success", "foreground")
        hue = {name: Color.parse(generated[name]) for name in (*names, "background", "panel")}
        if not theme.dark:  # These are made to fill buttons, and are too pale to read as text.
            hue |= {name: hue[name].blend(hue["foreground"], 0.35) for name in names}
        paper = hue["background"]

        def ink(name: str, strength: float = 1, **effects: bool) -> Style:
            colour = hue[name] if theme.ansi else paper.blend(hue[name], strength)
            dim = theme.ansi and strength < 0.7
            return Style(color=colour.rich_color, dim=dim, **effects)  # type: ignore[arg-type]

        def wash(name: str, strength: float) -> Style:
            if theme.ansi:
                return Style(bgcolor=paper.rich_color, underline=True)
            return Style(bgcolor=paper.blend(hue[name], strength).rich_color)

        def badge(name: str) -> Style:
            return Style(
                color=hue[name].rich_color, bgcolor=paper.rich_color, bold=True, reverse=True
            )

        self._fitted = functools.lru_cache(maxsize=_KEPT_STRIPS)(self._fit)
        self._styles = {
            "plain": ink("foreground"),
            "strong": ink("foreground", bold=True),
            "muted": ink("foreground", 0.66 if theme.dark else 0.8),
            "faint": ink("foreground", 0.42 if theme.dark else 0.55),
            "name": ink("primary"),
            "changed": ink("warning", bold=True),
            "changed byte": ink("warning", bold=True, underline=True),
            "pointed": ink("foreground", bold=True, underline=True),
            "inline": ink("secondary", 0.62 if theme.dark else 0.85, italic=True),
            "error": ink("error"),
            "person": ink("secondary", bold=True),
            "agent": ink("accent", bold=True),
            "here": ink("warning", bold=True),
            "caller": ink("primary", bold=True),
            "keyword": ink("accent"),
            "string": ink("success"),
            "number": ink("warning"),
            "builtin": ink("secondary"),
            "definition": ink("primary", bold=True),
            "comment": ink("foreground", 0.55 if theme.dark else 0.7, italic=True),
            "operator": ink("secondary", 0.85),
            "match": badge("warning"),
            "stopped": badge("warning"),
            "running": badge("success"),
            "failed": badge("error"),
            "idle": badge("primary"),
            "paper": Style(bgcolor=paper.rich_color),
            "bar": Style(bgcolor=hue["panel"].rich_color),
            "cursor wash": wash("primary", 0.16),
            "here wash": wash("warning", 0.17),
            "error wash": wash("error", 0.2),
        }

    def strip(self, spans: Iterable[Span], background: str = "paper") -> Strip:
        base = self[background]
        return Strip(
            Segment(visible(text), base + (self[ink] if isinstance(ink, str) else ink))
            for text, ink in spans
        )

    def fitted(self, spans: Iterable[Span], width: int, background: str = "paper") -> Strip:
        """A strip of exactly this width, ending in … if it had to be cut."""
        return self._fitted(tuple((clip(it, width), ink) for it, ink in spans), width, background)

    def _fit(self, spans: tuple[Span, ...], width: int, background: str) -> Strip:
        strip = self.strip(spans, background)
        if strip.cell_length > width and not strip.crop(width).text.strip():
            return strip.crop(0, width)
        if strip.cell_length > width:
            strip = Strip.join([strip.crop(0, width - 1), self.strip([("…", "muted")], background)])
        return strip.extend_cell_length(width, self[background])

    def __getitem__(self, name: str) -> Style:
        return self._styles[name]


_BY_THEME: dict[str, Inks] = {}


def inks_of(theme: Theme) -> Inks:
    if theme.name not in _BY_THEME:
        _BY_THEME[theme.name] = Inks(theme)
    return _BY_THEME[theme.name]

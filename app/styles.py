"""The theme's colours, named by what they mean, and the drawing of text as a screen line."""

import functools
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.strip import Strip
from textual.theme import Theme

from dbgtui.session.base.text import clip, visible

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
"""A span is a text and its style: a name from `TextStyles`, or a style that the program chose."""


def restyled(spans: Sequence[Span], stretches: Sequence[tuple[int, int]], style: str) -> list[Span]:
    """Return the spans with another style on the given stretches of characters."""
    if not stretches:
        return list(spans)
    text_styles = [own for piece, own in spans for _ in piece]
    for start, end in stretches:
        text_styles[start:end] = [style] * (end - start)
    cells = zip("".join(piece for piece, _ in spans), text_styles, strict=False)
    return [
        ("".join(character for character, _ in run), own)
        for own, run in groupby(cells, itemgetter(1))
    ]


class TextStyles:
    """The named styles of one theme. All text is drawn through it, so none is read as markup."""

    def __init__(self, theme: Theme) -> None:
        generated = theme.to_color_system().generate()
        names = ("primary", "secondary", "accent", "warning", "error", "success", "foreground")
        hue = {name: Color.parse(generated[name]) for name in (*names, "background", "panel")}
        if not theme.dark:  # A light theme's colours are made for buttons, and are pale as text.
            hue |= {name: hue[name].blend(hue["foreground"], 0.35) for name in names}
        paper = hue["background"]

        def style(name: str, strength: float = 1, **effects: bool) -> Style:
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
            "plain": style("foreground"),
            "strong": style("foreground", bold=True),
            "muted": style("foreground", 0.66 if theme.dark else 0.8),
            "faint": style("foreground", 0.42 if theme.dark else 0.55),
            "name": style("primary"),
            "changed": style("warning", bold=True),
            "changed byte": style("warning", bold=True, underline=True),
            "pointed": style("foreground", bold=True, underline=True),
            "inline": style("secondary", 0.62 if theme.dark else 0.85, italic=True),
            "error": style("error"),
            "person": style("secondary", bold=True),
            "agent": style("accent", bold=True),
            "here": style("warning", bold=True),
            "caller": style("primary", bold=True),
            "keyword": style("accent"),
            "string": style("success"),
            "number": style("warning"),
            "builtin": style("secondary"),
            "definition": style("primary", bold=True),
            "comment": style("foreground", 0.55 if theme.dark else 0.7, italic=True),
            "operator": style("secondary", 0.85),
            "match": badge("warning"),
            "marked": badge("primary"),
            "stopped": badge("warning"),
            "running": badge("success"),
            "failed": badge("error"),
            "past": badge("accent"),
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
            Segment(visible(text), base + (self[style] if isinstance(style, str) else style))
            for text, style in spans
        )

    def fitted(self, spans: Iterable[Span], width: int, background: str = "paper") -> Strip:
        """Return a strip of exactly this width, which ends in … if text had to be cut."""
        return self._fitted(
            tuple((clip(text, width), style) for text, style in spans), width, background
        )

    def _fit(self, spans: tuple[Span, ...], width: int, background: str) -> Strip:
        strip = self.strip(spans, background)
        if strip.cell_length > width and not strip.crop(width).text.strip():
            return strip.crop(0, width)
        if strip.cell_length > width:
            strip = Strip.join([strip.crop(0, width - 1), self.strip([("…", "muted")], background)])
        return strip.extend_cell_length(width, self[background])

    def __getitem__(self, name: str) -> Style:
        return self._styles[name]


_BY_THEME: dict[str, TextStyles] = {}


def styles_of(theme: Theme) -> TextStyles:
    if theme.name not in _BY_THEME:
        _BY_THEME[theme.name] = TextStyles(theme)
    return _BY_THEME[theme.name]

"""The rows in which questions are answered. The person and the agent get the same."""

from dbgtui.session.base.text import clip, visible
from dbgtui.session.past.recording import Call, Site
from dbgtui.session.source.sources import Sources

_LONGEST_VALUE = 160


def short(value: object) -> str:
    return clip(str(value), _LONGEST_VALUE)


class Rows:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.lines: list[str] = []

    def fresh(self) -> "Rows":
        return Rows(self._sources)

    def place(self, site: Site) -> str:
        return f"{self._sources.name_of(site.path)}:{site.line}"

    def at(self, position: int, call: Call, site: Site, text: str) -> None:
        self.say(f"@{position} {call.name} at {self.place(site)} · {text}")

    def say(self, text: str) -> None:
        self.lines.append(visible(text))

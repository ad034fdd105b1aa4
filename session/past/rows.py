"""The rows in which questions are answered. The person and the agent get the same."""

from dbgtui.session.base.text import clip, visible
from dbgtui.session.recording.events import Event
from dbgtui.session.recording.recording import Recording
from dbgtui.session.recording.sites import RecordedProcess, Site
from dbgtui.session.source.sources import Sources

_LONGEST_VALUE = 160


def short(value: object) -> str:
    return clip(str(value), _LONGEST_VALUE)


class Rows:
    def __init__(self, sources: Sources, recording: Recording) -> None:
        self._recording = recording
        self._sources = sources
        self.lines: list[str] = []

    def fresh(self) -> "Rows":
        return Rows(self._sources, self._recording)

    def place(self, site: Site) -> str:
        return f"{self._sources.name_of(site.path)}:{site.line}"

    def process_of(self, process: RecordedProcess) -> str:
        """Empty for the first one."""
        return "" if process is self._recording.first_process else f" (in process {process.pid})"

    def at(self, position: int, site: Site, text: str, indent: str = "") -> None:
        self.say(f"{indent}@{position} {site.function.name} at {self.place(site)} · {text}")

    def of(self, event: Event, text: str, indent: str = "") -> None:
        self.at(
            event.position,
            event.site,
            f"{event.text} · {text}{self.process_of(event.process)}",
            indent,
        )

    def say(self, text: str) -> None:
        self.lines.append(visible(text))

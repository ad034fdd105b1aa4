"""Cutting cdb's output into lines and markers, without doing any I/O.

cdb does not say when a command is done, so we follow each with `.echo MARKER`. Its prompt has no
newline and piped input is not echoed, so prompts are glued to the front of whatever comes next.
"""

import codecs
import re
from dataclasses import dataclass
from enum import StrEnum

_INPUT = "Input>"
_MAX_LINE_LENGTH = 1_000_000
_PROMPT = re.compile(
    r"""(?P<client> \[ [^\]]*? \( .*? \) \] [ ] )?            # [BOX\user (tcp [::1]:5005)]
        (?: \|\|\d+: )?                                      # one of several systems
        (?: (?:\d+:){1,2} (?P<thread>\d{3,}) (?::\w+)? >     # 0:003> 0:000:x86>
          | (?: (?P<processor>\d+):[ ] )? (?:16\.|32\.)? (?P<kernel>l?kd) (?::\w+)? >
          | \?:\?\?\?> | \*BUSY\* | Input> ) [ ]?""",
    re.VERBOSE,
)
_MARKER = re.compile(
    r"(?P<echo>\.echo )?(?P<name>dbgtui-[0-9a-f]{8}-\d+)-(?P<kind>look|do|end)\s*$"
)


class MarkerKind(StrEnum):
    """What follows a marker. Another dbgtui on the same WinDbg ignores a LOOK, which only reads."""

    LOOK = "look"
    DO = "do"
    END = "end"


@dataclass(frozen=True)
class Marker:
    name: str
    kind: MarkerKind


@dataclass(frozen=True)
class OutputLine:
    text: str
    has_prompt: bool = False
    is_echo: bool = False
    """The line is a client's command, which a debugging server repeats to all its clients."""


class Framer:
    def __init__(self, encoding: str) -> None:
        self._decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
        self._unfinished = ""
        self.thread = 0
        """The last prompt named this thread, or in a kernel this processor."""
        self.is_kernel = False
        self.has_asked_for_input = False

    @property
    def awaits_input(self) -> bool:
        return self._unfinished.rstrip().endswith(_INPUT)

    def feed(self, data: bytes) -> list[OutputLine | Marker]:
        *lines, self._unfinished = (self._unfinished + self._decoder.decode(data)).split("\n")
        self.has_asked_for_input |= self.awaits_input or any(_INPUT in line for line in lines)
        if len(self._unfinished) > _MAX_LINE_LENGTH or not data:
            lines, self._unfinished = [*lines, *filter(None, [self._unfinished])], ""
        return [piece for line in lines for piece in self._read(line.removesuffix("\r"))]

    def _read(self, text: str) -> list[OutputLine | Marker]:
        has_prompt = is_echo = False
        while prompt := _PROMPT.match(text):
            text, has_prompt, is_echo = text[prompt.end() :], True, bool(prompt["client"])
            self._heed(prompt)
        marker = _MARKER.search(text)
        if marker is None:
            return [OutputLine(text, has_prompt, is_echo)]
        # Output that lacks its newline runs into the prompt and the marker.
        before = text[: marker.start()]
        prompts = list(_PROMPT.finditer(before))
        if prompts and prompts[-1].end() == len(before):
            self._heed(prompts[-1])
        while prompts and prompts[-1].end() == len(before):
            before = before[: prompts.pop().start()]
        return [
            *([OutputLine(before)] if before else []),
            *([] if marker["echo"] else [Marker(marker["name"], MarkerKind(marker["kind"]))]),
        ]

    def _heed(self, prompt: re.Match[str]) -> None:
        if prompt["thread"] or prompt["kernel"]:
            self.thread = int(prompt["thread"] or prompt["processor"] or 0)
            self.is_kernel = bool(prompt["kernel"])

"""One recorded process: its files, and what its entries' payloads stand for."""

import bisect
import json
import struct
import threading
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from dbgtui.session.recording.run.shown_values import shown_value
from dbgtui.session.recording.run.sites import Site, SourceFile
from dbgtui.session.recording.run.values import Kind, Value, plain
from dbgtui.session.recording.store.layout import LOW_HALF, Fixed, Tag
from dbgtui.session.recording.store.log import Log
from dbgtui.session.recording.store.texts import decoded

T = TypeVar("T")
_MOST_REMEMBERED = 100_000


@dataclass(frozen=True)
class Unrecorded:
    """A module, or a function named `module:name`, that should have been recorded and is not."""

    path: Path
    name: str
    reason: str


class Process:
    """A recorded process, which numbers its own sites. A forked one starts with its parent's."""

    def __init__(
        self, log: Log, others: dict[str, "Process"], secrets: Callable[[], Collection[bytes]]
    ) -> None:
        self.log = log
        self.pid = int(log.name.split("-")[1])
        self.files: list[SourceFile] = []
        self.unrecorded: list[Unrecorded] = []
        self.unwatched: dict[str, str] = {}
        """Each library whose effects are not recorded maps to the reason."""
        self.fault = ""
        """`fault` says why the process's recorder gave up, if it did."""
        self.seed = 0
        self.hash_seed = ""
        """The hash seed is empty if it is not known."""
        self.is_forked = False
        self.is_converted = False
        """The process comes from a file of format 1, whose links rest on equal values alone."""
        self._others = others
        self._secrets = secrets
        self._declared = self._remembered_end = 0
        self._remembered: dict[Hashable, Any] = {}
        self._lock = threading.Lock()

    def read_declarations(self) -> None:
        with self._lock:
            for site, place in self.log.declarations[self._declared :]:
                self._declared += 1
                if self.log.texts.block_at(place) and site != Fixed.SECRET:
                    self._declare(site, place)

    def _declare(self, site: int, place: int) -> None:
        texts = self.log.texts
        if site == Fixed.FAULT:
            self.fault = self.text(place)[0]
            return
        facts = json.loads(
            (texts.at(place, b"\n") if site == Fixed.FILE else texts.at(place)) or b""
        )
        if "effects_of" in facts:
            self.unwatched[facts["effects_of"]] = facts["reason"]
        elif site == Fixed.UNRECORDED:
            self.unrecorded.append(
                Unrecorded(Path(facts["path"]), facts["module"], facts["reason"])
            )
        elif site == Fixed.FILE:
            path, first = Path(facts["path"]).resolve(), facts["first"]
            file = SourceFile(
                path,
                facts["module"],
                first,
                facts["count"],
                lambda: texts.at(place) or b"",
                "is_decoded" in facts,
            )
            self.files = sorted([*self.files, file], key=lambda file: file.first)
        else:
            self.is_converted = "is_converted" in facts
            self.seed, self.hash_seed = facts.get("seed", 0), facts.get("hash_seed", "")
            if parent := self._others.get(facts["parent"]):
                self.is_forked = True
                self.files = [file for file in parent.files if file.first < facts["sites"]]

    def lacks_past(self, before: int) -> bool:
        """Return whether some of what ran before a place was dropped, or ran before a fork."""
        return self.is_forked or self.log.has_gap(0, before)

    def site(self, number: int) -> Site:
        file = self.file_of(number)
        return file.sites[number - file.first]

    def file_of(self, site: int) -> SourceFile:
        if not self.files or site >= self.files[-1].first + self.files[-1].count:
            self.read_declarations()
        files = self.files
        return files[bisect.bisect_right(files, site, key=lambda file: file.first) - 1]

    def text(self, place: int) -> tuple[str, int]:
        """Return the text at a place, and how many characters were cut from it."""
        raw = self.log.texts.at(place)
        return ("", 1) if raw is None else self.decoded(raw)

    def decoded(self, raw: bytes) -> tuple[str, int]:
        return decoded(raw, self._secrets())

    def value(self, tag: int, payload: int) -> Value | None:
        """Decode a payload. Return None if it is no value, or if its text has been dropped."""
        if tag == Tag.INT:
            return plain(payload)
        if tag in (Tag.OBJECT, Tag.METHOD):
            kind = Kind.OBJECT if tag == Tag.OBJECT else Kind.METHOD
            return Value(kind, payload & LOW_HALF, payload >> 32)
        if tag in (Tag.NONE, Tag.BOOL):
            return plain(None if tag == Tag.NONE else bool(payload))
        if tag == Tag.FLOAT:
            return plain(struct.unpack("<d", struct.pack("<q", payload))[0])
        if not Tag.TEXT <= tag <= Tag.BUILTIN or self.log.texts.block_at(payload) is None:
            return None
        text, missing = self.text(payload)
        if tag == Tag.TEXT:
            return Value(Kind.PLAIN, text, missing)
        if tag == Tag.BYTES:
            return Value(Kind.PLAIN, text.encode("latin-1", "replace"), missing)
        if tag == Tag.BIG_INT and not missing and "[" not in text:
            return plain(int(text, 16))
        if tag == Tag.SHOWN:
            return shown_value(text, missing)
        return Value(Kind.BUILTIN if tag == Tag.BUILTIN else Kind.EVERYDAY, text, missing)

    def file_of_module(self, module: str) -> SourceFile | None:
        """Return the file that was last loaded as a module, if that module is recorded."""
        return next((file for file in reversed(self.files) if file.module == module), None)

    def functions_near(self, name: str) -> list[Site]:
        """Return the functions and class bodies of each file that may have a name."""
        return [site for file in self.files if file.may_have(name) for site in file.functions]

    def sites_named(self, name: str, kinds: tuple[str, ...]) -> list[Site]:
        files = (file for file in self.files if file.may_have(name))
        return [
            site
            for file in files
            for site in file.sites
            if site.name == name and site.kind in kinds
        ]

    def remembered(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """Cache an answer until the process logs more, which may change the answer."""
        if self._remembered_end != self.log.end or len(self._remembered) > _MOST_REMEMBERED:
            self._remembered, self._remembered_end = {}, self.log.end
        remembered = self._remembered
        if key not in remembered:
            remembered[key] = work_out()
        return remembered[key]  # type: ignore[no-any-return]

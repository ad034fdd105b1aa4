"""The command table as key bindings and as palette entries."""

import re
import string
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content
from textual.keys import _character_to_key
from textual.screen import Screen

from dbgtui.session.commands.table import COMMANDS, Command, key_name

Keys = Mapping[str, Sequence[str]]
"""The keys of each command, by its name."""

_KEY = re.compile(
    r"((ctrl|shift|alt)\+)*(\S|f[1-9]|f1[0-9]|f2[0-4]|space|insert|delete|backspace|home|end"
    r"|up|down|left|right|pageup|pagedown)"
)
CHARACTER_KEYS = set(map(_character_to_key, string.punctuation))
"""Textual's names for the keys that type a sign."""


def keys_with(changes: Mapping[str, str]) -> tuple[Keys, list[str]]:
    """The table's keys with the person's own, and what is wrong with those.

    A key that they gave away does nothing else.
    """
    owners: dict[str, str] = {}
    faults = [
        f"The setting keys names {name}, which is no command; ? lists them."
        for name in changes
        if name not in COMMANDS
    ]
    for name in filter(COMMANDS.__contains__, changes):
        for written in changes[name].split():
            key = written if len(written) == 1 else written.lower().replace("-", "+")
            if not _KEY.fullmatch(key):
                faults.append(f"{written} is no key; write one like n, F8, Ctrl-N or Space.")
            elif owners.setdefault(key, name) != name:
                faults.append(f"{written} is given to {owners[key]} and to {name}; choose one.")
    own = {name: [key for key in owners if owners[key] == name] for name in changes}
    return {
        name: own.get(name, [key for key in command.keys if key not in owners])
        for name, command in COMMANDS.items()
    }, faults


def bind(screen: Screen[None], keys: Keys) -> None:
    # With priority, a key is handled before the next is read, so typing ahead is safe. A text
    # field that has the focus still gets its letters.
    for name, own in keys.items():
        for key in own:
            textual_key = _character_to_key(key) if len(key) == 1 else key
            screen._bindings.bind(textual_key, f"command({name!r})", priority=True)


class CommandProvider(Provider):
    async def discover(self) -> Hits:
        for command in COMMANDS.values():
            yield DiscoveryHit(self._title(command), self._runner(command), text=command.help)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for command in COMMANDS.values():
            if score := max(matcher.match(command.name), matcher.match(command.help)):
                yield Hit(score, self._title(command), self._runner(command), text=command.help)

    def _runner(self, command: Command) -> Callable[[], object]:
        return partial(self.screen.run_action, f"command({command.name!r})")

    def _title(self, command: Command) -> Content:
        keys: Keys = getattr(self.screen, "keys", {})
        hint = "  ".join([f":{command.name}", *map(key_name, keys.get(command.name, ()))])
        return Content.assemble(command.help, "   ", (hint, "dim"))

"""The command table as key bindings and as palette entries."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from textual.binding import Binding
from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from dbgtui.session.commands.command_table import ACCEPTED_NAMES, COMMANDS, Command, key_name

Keys = Mapping[str, Sequence[str]]
"""A `Keys` maps each command's name to its keys."""

_NO_KEY = "unbound"
"""A command without keys is bound to this name, since a keymap cannot add a binding."""
_KEY = re.compile(
    r"((ctrl|shift|alt)\+)*(\S|f[1-9]|f1[0-9]|f2[0-4]|space|insert|delete|backspace|home|end"
    r"|up|down|left|right|pageup|pagedown)"
)


def keys_with(changes: Mapping[str, str]) -> tuple[Keys, list[str]]:
    """Return each command's keys after the person's changes, and the faults in those changes.

    A key that the person has given to one command is taken from the command that had it.
    """
    owners: dict[str, str] = {}
    faults = [
        f"The setting keys names {name}, which is no command; ? lists them."
        for name in changes
        if name not in ACCEPTED_NAMES
    ]
    changes = {
        ACCEPTED_NAMES[name].name: keys for name, keys in changes.items() if name in ACCEPTED_NAMES
    }
    for name, keys in changes.items():
        for written in keys.split():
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


def _keys_by_binding(keys: Keys) -> dict[str, str]:
    """Return the keys of each binding, by its action, which is also the binding's id.

    Each command has two bindings. `typed_command` has the keys that type a character, which a text
    field must get instead while it has the focus. `command` has the keys that work everywhere.
    """
    listed = {}
    for name, own in keys.items():
        typed = [key for key in own if len(key) == 1 or key == "space"]
        others = [key for key in own if key not in typed]
        for action, chosen in (("typed_command", typed), ("command", others)):
            written = ",".join("comma" if key == "," else key for key in chosen)
            listed[f"{action}({name!r})"] = written or _NO_KEY
    return listed


_USUAL_KEYS = _keys_by_binding({name: command.keys for name, command in COMMANDS.items()})

# A priority binding handles its key before the next key is read, which makes typing ahead safe.
COMMAND_BINDINGS = [
    Binding(keys, action, id=action, priority=True) for action, keys in _USUAL_KEYS.items()
]


def keymap_for(keys: Keys) -> dict[str, str]:
    """Return only the bindings that differ from the table, since Textual scans a keymap per key."""
    wanted = _keys_by_binding(keys)
    return {action: own for action, own in wanted.items() if own != _USUAL_KEYS[action]}


class CommandProvider(Provider):
    """The source of the palette's entries."""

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

"""The command table as key bindings and as palette entries."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content
from textual.screen import Screen

from dbgtui.session.commands.table import COMMANDS, Command, key_name

Keys = Mapping[str, Sequence[str]]
"""The keys of each command, by its name."""

TEXTUAL_KEYS = {
    ":": "colon",
    "/": "slash",
    "?": "question_mark",
    "[": "left_square_bracket",
    "<": "less_than_sign",
    ">": "greater_than_sign",
    "+": "plus",
    "-": "minus",
}


def keys_with(changes: Mapping[str, str]) -> Keys:
    """The table's keys, with the person's own. A key that they gave away does nothing else."""
    own = {
        name: [key if len(key) == 1 else key.lower().replace("-", "+") for key in text.split()]
        for name, text in changes.items()
    }
    taken = {key for keys in own.values() for key in keys}
    return {
        name: own.get(name, [key for key in command.keys if key not in taken])
        for name, command in COMMANDS.items()
    }


def bind(screen: Screen[None], keys: Keys) -> None:
    # With priority, a key is handled before the next is read, so typing ahead is safe. A text
    # field that has the focus still gets its letters.
    for name, own in keys.items():
        for key in own:
            screen._bindings.bind(TEXTUAL_KEYS.get(key, key), f"command({name!r})", priority=True)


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

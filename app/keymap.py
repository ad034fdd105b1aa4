"""The command table as key bindings and as palette entries."""

from collections.abc import Callable
from functools import partial

from textual.binding import Binding, BindingType
from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from dbgtui.session.commands.table import COMMANDS, Command

_TEXTUAL_KEYS = {":": "colon", "/": "slash", "?": "question_mark", "[": "left_square_bracket"}


def bindings() -> list[BindingType]:
    # With priority, a key is handled before the next is read, so typing ahead is safe. A text
    # field that has the focus still gets its letters.
    return [
        Binding(
            ",".join(_TEXTUAL_KEYS.get(key, key) for key in command.keys),
            f"command({command.name!r})",
            command.label or command.help,
            show=bool(command.label),
            priority=True,
            tooltip=command.help,
            id=command.name,
        )
        for command in COMMANDS.values()
        if command.keys
    ]


class CommandProvider(Provider):
    async def discover(self) -> Hits:
        for command in COMMANDS.values():
            yield DiscoveryHit(_title(command), self._runner(command), text=command.help)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for command in COMMANDS.values():
            if score := max(matcher.match(command.name), matcher.match(command.help)):
                yield Hit(score, _title(command), self._runner(command), text=command.help)

    def _runner(self, command: Command) -> Callable[[], object]:
        return partial(self.screen.run_action, f"command({command.name!r})")


def _title(command: Command) -> Content:
    hint = "  ".join([f":{command.name}", *command.key_names])
    return Content.assemble(command.help, "   ", (hint, "dim"))

"""Where each MCP client looks for a project's servers, skills and instructions."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from dbgtui.command_line.connecting.json_entry import JsonExtra
from dbgtui.session.base.errors import DebugError

_ENTRY = {"command": "dbgtui", "args": ["mcp"]}
# An editor may start its servers in any folder, so its entry names the workspace.
_EDITORS_ENTRY = {
    "type": "stdio",
    "command": "dbgtui",
    "args": ["mcp", "--workspace", "${workspaceFolder}"],
}


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    program: str
    signs: tuple[str, ...]
    """A project that has one of these files or folders is used with this client."""
    servers_file: str
    servers_key: str
    entry: Mapping[str, object]
    next_step: str
    skills_folder: str = ".agents/skills"
    own_instructions: tuple[str, ...] = ()
    """The client reads these files in place of AGENTS.md."""
    reads_agents_md: bool = True
    """If set, the client reads AGENTS.md where the project has none of `own_instructions`."""
    refuses: tuple[JsonExtra, ...] = ()
    """The client reads no server from a file that has one of these."""

    def sign_in(self, workspace: Path) -> str | None:
        """Say why this client seems to be in use, if it does."""
        for sign in self.signs:
            if (workspace / sign).exists():
                return f"the project has {sign}"
        return f"{self.program} is on the PATH" if shutil.which(self.program) else None


CLIENTS = (
    Client(
        name="claude",
        title="Claude Code",
        program="claude",
        signs=(".claude", "CLAUDE.md"),
        servers_file=".mcp.json",
        servers_key="mcpServers",
        entry={"type": "stdio", **_ENTRY},
        next_step="start it here, and approve the server dbgtui when it asks",
        skills_folder=".claude/skills",
        own_instructions=("CLAUDE.md", ".claude/CLAUDE.md"),
        reads_agents_md=False,
        refuses=(JsonExtra.COMMENT, JsonExtra.TRAILING_COMMA),
    ),
    Client(
        name="codex",
        title="Codex",
        program="codex",
        signs=(".codex",),
        servers_file=".codex/config.toml",
        servers_key="mcp_servers",
        entry=_ENTRY,
        next_step="start it here, and trust the project when it asks",
        own_instructions=("AGENTS.override.md",),
    ),
    Client(
        name="cursor",
        title="Cursor",
        program="cursor",
        signs=(".cursor", ".cursorrules"),
        servers_file=".cursor/mcp.json",
        servers_key="mcpServers",
        entry=_EDITORS_ENTRY,
        next_step="open this folder, and turn on the server dbgtui in its MCP settings",
    ),
    Client(
        name="gemini",
        title="Gemini CLI",
        program="gemini",
        signs=(".gemini", "GEMINI.md"),
        servers_file=".gemini/settings.json",
        servers_key="mcpServers",
        entry=_ENTRY,
        next_step="start it here, and trust the folder when it asks",
        own_instructions=("GEMINI.md",),
        reads_agents_md=False,
        refuses=(JsonExtra.TRAILING_COMMA, JsonExtra.BYTE_ORDER_MARK),
    ),
    Client(
        name="vscode",
        title="VS Code",
        program="code",
        signs=(".vscode",),
        servers_file=".vscode/mcp.json",
        servers_key="servers",
        entry=_EDITORS_ENTRY,
        next_step="open this folder, and trust the server dbgtui when it asks",
    ),
)
NAMES = ", ".join(client.name for client in CLIENTS)


def client_named(name: str) -> Client:
    """Find a client by its name, its title or its program, as in `claude-code` or `code`."""
    for client in CLIENTS:
        if _letters(name) in (client.name, client.program, _letters(client.title)):
            return client
    raise DebugError(f"dbgtui setup knows no client {name}; name one of {NAMES}.")


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))

"""`dbgtui setup` and `dbgtui call TOOL --help`, run as a person runs them."""

import json
import os
import subprocess
import tomllib
from pathlib import Path

import pytest
from clients import over_stdio
from support import DBGTUI, ROOT

from dbgtui.connecting.tool_help import tool_help
from dbgtui.mcp_bridge.toolsets.native import NATIVE
from dbgtui.session.configurations.reading import read_json

SKILL = (ROOT / "src/dbgtui/skill.md").read_bytes()
SHARED_SKILL = ".agents/skills/dbgtui/SKILL.md"


@pytest.fixture
def folder(project):
    (project.folder / ".git").mkdir(exist_ok=True)
    return project.folder


@pytest.fixture
def programs(tmp_path_factory):
    """This folder is the whole PATH, so the clients of the machine play no part."""
    folder = tmp_path_factory.mktemp("bin")
    (folder / "dbgtui").symlink_to(DBGTUI)
    return folder


@pytest.fixture
def dbgtui(folder, programs):
    def run(*words, answer="y\n", cwd=folder, **variables):
        env = {**os.environ, "PATH": str(programs), **variables}
        done = subprocess.run(
            [DBGTUI, *words], input=answer, cwd=cwd, env=env, capture_output=True, text=True
        )
        return done.returncode, done.stdout + done.stderr

    return run


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def put(folder, name, content):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize(
    ("client", "servers", "key", "others"),
    [
        ("claude", ".mcp.json", "mcpServers", [".claude/skills/dbgtui/SKILL.md", "CLAUDE.md"]),
        ("codex", ".codex/config.toml", "mcp_servers", [SHARED_SKILL]),
        ("cursor", ".cursor/mcp.json", "mcpServers", [SHARED_SKILL]),
        ("Gemini-CLI", ".gemini/settings.json", "mcpServers", [SHARED_SKILL, "GEMINI.md"]),
        ("vscode", ".vscode/mcp.json", "servers", [SHARED_SKILL]),
    ],
)
async def test_a_client_gets_a_server_that_answers(dbgtui, folder, client, servers, key, others):
    (folder / "src").mkdir()
    code, said = dbgtui("setup", client, cwd=folder / "src")
    files = files_in(folder)
    assert code == 0 and f"+++ {servers}\n" in said and {*files} == {servers, "AGENTS.md", *others}
    assert files[others[0]] == SKILL and all(files[it] == b"@./AGENTS.md\n" for it in others[1:])
    assert files["AGENTS.md"].count(b"\n") == 3 and b"dbgtui explain pytest" in files["AGENTS.md"]
    code, said = dbgtui("setup", client, answer="")
    assert code == 0 and "nothing to change" in said and files_in(folder) == files

    parse = tomllib.loads if servers.endswith(".toml") else json.loads
    entry = parse(files[servers].decode())[key]["dbgtui"]
    args = [each.replace("${workspaceFolder}", str(folder)) for each in entry["args"]]
    async with over_stdio(
        folder, *args, command=str(Path(DBGTUI).with_name(entry["command"]))
    ) as agent:
        assert "no program" in await agent("status")


@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
def test_nothing_is_written_without_a_yes(dbgtui, folder, answer):
    code, said = dbgtui("setup", "claude", answer=answer)
    assert code == 1 and "+++ .mcp.json" in said and "Nothing was changed" in said
    assert os.listdir(folder) == [".git"]  # noqa: PTH208


def test_without_a_client_those_in_use_are_connected(dbgtui, folder, programs):
    code, said = dbgtui("setup")
    assert code == 2 and "name one of claude, codex, cursor, gemini, vscode" in said
    (folder / ".cursor").mkdir()
    put(programs, "codex", "").chmod(0o755)
    code, said = dbgtui("setup")
    assert code == 0 and "Codex: codex is on the PATH" in said and "project has .cursor" in said
    expected = {".codex/config.toml", ".cursor/mcp.json", "AGENTS.md", SHARED_SKILL}
    assert {*files_in(folder)} == expected and said.count(f"+++ {SHARED_SKILL}") == 1


ENTRY = (
    '"dbgtui": {"type": "stdio", "command": "dbgtui", '
    '"args": ["mcp", "--workspace", "${workspaceFolder}"]}'
)


def entry_lines(step, newline="\n"):
    text = json.dumps({"servers": json.loads(f"{{{ENTRY}}}")}, indent=step)
    return newline.join(text.split("\n")[2:-2])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            '\ufeff// é }\r\n{\r\n\t"servers": {\r\n\t\t"a": {} // mine, }\r\n\t}\r\n}',
            '\ufeff// é }\r\n{\r\n\t"servers": {\r\n\t\t"a": {}, // mine, }\r\n'
            + entry_lines("\t", "\r\n")
            + "\r\n\t}\r\n}",
        ),
        (
            '{\n    "x": {"servers": {}},\n    "servers": {\n        "a": "//",\n    },\n}\n',
            '{\n    "x": {"servers": {}},\n    "servers": {\n        "a": "//",\n'
            + entry_lines(4)
            + ",\n    },\n}\n",
        ),
        ('{\n  "servers": {}\n}\n', f'{{\n  "servers": {{\n{entry_lines(2)}\n  }}\n}}\n'),
        ('{"servers":{"a":{}}}', f'{{"servers":{{"a":{{}}, {ENTRY}}}}}'),
        ('{"inputs": []}', f'{{"inputs": [], "servers": {{{ENTRY}}}}}'),
        ("// none", f'// none\n\n{{\n  "servers": {{\n{entry_lines(2)}\n  }}\n}}\n'),
        ('{"servers": {"dbgtui": {"command": "uvx"}}}',) * 2,
    ],
    ids=["windows", "trailing commas", "no servers", "one line", "no key", "no object", "own"],
)
def test_the_rest_of_a_json_file_stays(dbgtui, folder, before, after):
    path = put(folder, ".vscode/mcp.json", before)
    assert dbgtui("setup", "vscode")[0] == 0
    assert path.read_bytes().decode() == after and "dbgtui" in read_json(path)["servers"]


def test_other_files_keep_their_bytes_modes_and_links(dbgtui, folder):
    toml = b"# mine\r\n[mcp_servers.other]\r\ncommand = 'x'  # why"
    config = put(folder, "shared/codex.toml", toml)
    config.chmod(0o640)
    (folder / ".codex").mkdir()
    (folder / ".codex/config.toml").symlink_to("../shared/codex.toml")
    agents = put(folder, "AGENTS.md", b"# Caf\xe9\r\n")
    (folder / "CLAUDE.md").symlink_to("AGENTS.md")
    assert dbgtui("setup", "codex", "claude")[0] == 0
    table = b'\r\n\r\n[mcp_servers.dbgtui]\r\ncommand = "dbgtui"\r\nargs = ["mcp"]\r\n'
    assert config.read_bytes() == toml + table and config.stat().st_mode & 0o777 == 0o640
    assert (folder / ".codex/config.toml").is_symlink() and (folder / "CLAUDE.md").is_symlink()
    advice = agents.read_bytes()
    assert advice.startswith(b"# Caf\xe9\r\n\r\nWhen ") and advice.count(b"\r\n") == 5


@pytest.mark.parametrize(
    ("client", "name", "before", "is_advised"),
    [
        ("claude", "CLAUDE.md", "Be brief.\n", True),
        ("claude", "CLAUDE.md", "```\n@AGENTS.md\n```\n", True),
        ("claude", "CLAUDE.md", "See @AGENTS.md\n", False),
        ("claude", ".claude/CLAUDE.md", "@../AGENTS.md\n", False),
        ("gemini", "GEMINI.md", "Use dbgtui explain, always.\n", False),
        ("codex", "AGENTS.override.md", "Be brief.\n", True),
    ],
)
def test_a_clients_own_instructions_get_the_advice(
    dbgtui, folder, client, name, before, is_advised
):
    put(folder, name, before)
    assert dbgtui("setup", client)[0] == 0
    files = files_in(folder)
    assert files[name] == before.encode() + (b"\n" + files["AGENTS.md"]) * is_advised
    assert ("CLAUDE.md" in files) == (name == "CLAUDE.md")


@pytest.mark.parametrize(
    ("client", "name", "content", "cause"),
    [
        ("cursor", ".cursor/mcp.json", '{\n"a": 1 "b"}', "line 2, column 8"),
        ("cursor", ".cursor/mcp.json", "[]", "must be one object"),
        ("cursor", ".cursor/mcp.json", '{"mcpServers": []}', '"mcpServers" must be an object'),
        ("cursor", ".cursor/mcp.json", "{}".encode("utf-16"), "save it as UTF-8"),
        ("cursor", ".cursor", "", "Not a directory"),
        ("cursor", "AGENTS.md/x", "", "is not a file"),
        ("claude", ".mcp.json", "{\n// mine\n}", "line 2: Claude Code cannot read a comment"),
        ("gemini", ".gemini/settings.json", '{"a": 1,}', "cannot read a trailing comma"),
        ("gemini", ".gemini/settings.json", "\ufeff{}", "cannot read a byte order mark"),
        ("codex", ".codex/config.toml", "a = \n", "line 1"),
        ("codex", ".codex/config.toml", "mcp_servers = {a = {}}\n", "inline table"),
        ("emacs", "x", "", "name one of claude"),
    ],
)
def test_what_cannot_be_understood_is_refused(dbgtui, folder, client, name, content, cause):
    put(folder, name, content)
    before = files_in(folder)
    code, said = dbgtui("setup", "vscode", client)
    assert code == 2 and cause in said and "[y/N]" not in said and files_in(folder) == before


def test_a_file_edited_during_the_question_is_not_overwritten(folder):
    command = [DBGTUI, "setup", "codex"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as setup:
        assert setup.stdout.readline().startswith("---")
        put(folder, "AGENTS.md", "new")
        assert "AGENTS.md has changed meanwhile" in setup.communicate("y\n")[1]
    assert files_in(folder) == {"AGENTS.md": b"new"}


def test_a_failed_write_undoes_the_others(folder):
    put(folder, ".mcp.json", "{}")
    put(folder, "AGENTS.md", "x" * 200_000)
    before = files_in(folder)
    # The limit on a file's size stands in for a full disk, and holds for root too.
    command = ["sh", "-c", 'ulimit -f 100; exec "$0" setup claude', DBGTUI]
    done = subprocess.run(command, cwd=folder, input="y\n", capture_output=True, text=True)
    assert "AGENTS.md cannot be written" in done.stderr and files_in(folder) == before
    assert not (folder / ".claude").exists()


def test_the_diff_shows_no_key_and_no_escape(dbgtui, folder):
    put(folder, ".mcp.json", '{"mcpServers": {"db": {"url": "postgres://app:hunter2@db"}}}')
    put(folder, "AGENTS.md", "\x1b[2J\n")
    code, said = dbgtui("setup", "claude")
    assert code == 0 and "hunter2" not in said and "\x1b" not in said
    assert "hunter2" in (folder / ".mcp.json").read_text()


def test_a_wrong_place_and_a_missing_command_are_told(dbgtui, folder):
    code, said = dbgtui("setup", "claude", HOME=str(folder))
    assert code == 2 and "home folder" in said
    assert "not on the PATH" in dbgtui("setup", "claude", PATH="")[1]


@pytest.mark.parametrize("words", ["step --help", "step count=2 -h", "--help step", "help step"])
def test_a_tool_is_explained_without_a_session(dbgtui, words):
    code, said = dbgtui("call", *words.split())
    assert code == 0 and NATIVE.tools["step"].description in said
    assert "  back (true or false; default false)\n      if recorded: reverse" in said
    assert "  count (integer; default 1)\n" in said and "kind (one of over, in, out" in said


def test_every_tool_has_help_and_an_unknown_one_is_named(dbgtui):
    for name, tool in NATIVE.tools.items():
        assert all(f"\n  {each} (" in tool_help(name) for each in tool.arguments.model_fields)
    assert "  expressions (text, repeats; required)" in tool_help("trace")
    code, said = dbgtui("call", "stpe", "--help")
    assert code == 2 and "There is no tool stpe" in said

"""What an agent is given to read: the skill, and three lines on what to do at a failure."""

import re
from pathlib import Path

from dbgtui.command_line.connecting.clients import Client
from dbgtui.command_line.connecting.drafts import Draft, Drafts

_SKILL = Path(__file__).parent.with_name("skill.md")
_ADVICE = """\
When a Python test or program fails, run it again under `dbgtui explain` before you add prints or edit code.
For example, `dbgtui explain pytest tests/test_x.py` runs the command as usual and adds the cause to its output.
To ask more about that run, use the `dbgtui` skill and MCP tools.
"""  # noqa: E501
_IMPORT = re.compile(r"(?:^|[\s\ufeff])@(?:\.\.?/)?AGENTS\.md(?!\S)")
_CODE_BLOCK = re.compile(r"```.*?```", re.DOTALL)


def add_skill(drafts: Drafts, client: Client) -> None:
    draft = drafts[f"{client.skills_folder}/dbgtui/SKILL.md"]
    draft.text = _SKILL.read_text(encoding="utf-8").replace("\n", draft.newline)


def add_advice(drafts: Drafts, client: Client) -> None:
    _advise(drafts["AGENTS.md"])
    own = [drafts[name] for name in client.own_instructions if drafts[name].text]
    if not own:
        if not client.reads_agents_md:
            drafts[client.own_instructions[0]].append("@./AGENTS.md\n")
    elif not any(_IMPORT.search(_CODE_BLOCK.sub("", draft.text)) for draft in own):
        # An import would bring in all of AGENTS.md, which this project has chosen to keep apart.
        _advise(own[0])


def _advise(draft: Draft) -> None:
    """Add the advice unless the file names the command already, so the person may reword it."""
    if "dbgtui explain" not in draft.text:
        draft.append(_ADVICE)

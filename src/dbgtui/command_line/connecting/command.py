"""`dbgtui setup`: choose the clients, show the change, ask, and write it."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from dbgtui.command_line.connecting.clients import CLIENTS, NAMES, Client, client_named
from dbgtui.command_line.connecting.drafts import Drafts
from dbgtui.command_line.connecting.instructions import add_advice, add_skill
from dbgtui.command_line.connecting.json_entry import add_to_json
from dbgtui.command_line.connecting.toml_entry import add_to_toml
from dbgtui.command_line.plan import Plan
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.text import plural, visible


def setup(plan: Plan, words: Sequence[str]) -> int:
    if flag := next((word for word in words if word.startswith("-")), None):
        raise DebugError(f"dbgtui setup takes no {flag} after CLIENT, which is one of {NAMES}.")
    if plan.workspace == Path.home().resolve():
        # The clients' files in the home folder have the same names, but apply to every project.
        raise DebugError("This is your home folder; run dbgtui setup in a project.")
    clients = [client_named(word) for word in words] or _clients_in_use(plan.workspace)
    drafts = Drafts(plan.workspace)
    try:
        # The skills are long, so they come first and leave the other changes next to the question.
        for client in clients:
            add_skill(drafts, client)
        for client in clients:
            _connect(drafts, client)
        if not drafts.changed:
            print("This project is set up already, so there is nothing to change.")
        elif _is_accepted(drafts, plan.workspace):
            drafts.save()
            print(f"Wrote {plural(len(drafts.changed), 'file')}.")
        else:
            return 1
    except DebugError as error:
        raise DebugError(f"{error} Nothing was changed.") from None
    for client in clients:
        print(f"{client.title}: {client.next_step}.")
    _warn_unless_on_path()
    return 0


def _clients_in_use(workspace: Path) -> list[Client]:
    found = [(client, sign) for client in CLIENTS if (sign := client.sign_in(workspace))]
    if not found:
        raise DebugError(
            f"No client was found in this project or on the PATH; name one of {NAMES}, "
            "as in dbgtui setup claude."
        )
    for client, sign in found:
        print(f"Found {client.title}: {sign}.")
    print(f"To choose yourself, run dbgtui setup with any of {NAMES}.\n")
    return [client for client, _ in found]


def _connect(drafts: Drafts, client: Client) -> None:
    servers = drafts[client.servers_file]
    for extra in client.refuses:
        if line := extra.line_in(servers.text):
            raise DebugError(
                f"{servers.name}, line {line}: {client.title} cannot read {extra}; remove it."
            )
    add_entry = add_to_toml if client.servers_file.endswith(".toml") else add_to_json
    add_entry(servers, client.servers_key, "dbgtui", client.entry)
    add_advice(drafts, client)


def _is_accepted(drafts: Drafts, workspace: Path) -> bool:
    for draft in drafts.changed:
        print(draft.diff(), end="\n\n")
    names = ", ".join(str(draft.name) for draft in drafts.changed)
    try:
        answer = input(visible(f"In {workspace}, write {names}? [y/N] "))
    except EOFError:
        print("\nNothing was changed, since no answer came; in a script, use yes | dbgtui setup.")
        return False
    is_accepted = answer.strip().lower() in ("y", "yes")
    if not is_accepted:
        print("Nothing was changed.")
    return is_accepted


def _warn_unless_on_path() -> None:
    """Warn if a client may not find `dbgtui`. Its entry is shared, so it holds no full path."""
    found, environment = shutil.which("dbgtui"), os.environ.get("VIRTUAL_ENV")
    if found is None:
        print("A client cannot start dbgtui, since it is not on the PATH; add its folder.")
    elif environment and Path(found).is_relative_to(environment):
        print("dbgtui is in a virtual environment; activate that before you start a client.")

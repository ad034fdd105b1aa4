"""Keeping a reply within its budget. What is cut is kept, so that nothing need run again."""

from collections.abc import Sequence

from dbgtui.mcp_bridge.agent_state import AgentState
from dbgtui.mcp_bridge.tool import Toolset
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.text import plural


def fit(
    toolset: Toolset,
    agent_state: AgentState,
    text: str,
    news: Sequence[str],
    budget: int,
    failed: bool,
) -> str:
    whole = toolset.compose(text, news, failed=failed)
    room, rest = budget, ""
    while len(whole) > budget:
        # The news gets what the text leaves, and at least half. Escaping may make both longer.
        told, untold = _split("\n".join(news), max(room // 2, room - len(text)))
        shown, rest = _split(text, room - len(told))
        if rest or untold:
            count = plural(f"{rest}\n{untold}".strip("\n").count("\n") + 1, "more line")
            shown = toolset.cut_short(shown, f"… {count}: {toolset.how_to_go_on}", failed=failed)
        whole = toolset.compose(shown, [told] if told else [], failed=failed)
        rest = "\n".join(filter(None, (rest, untold)))
        room -= max(len(whole) - budget, 0) // 4 + 20
    agent_state.unsent = rest
    return whole


def _split(text: str, room: int) -> tuple[str, str]:
    if len(text) <= room:
        return text, ""
    end = text.rfind("\n", room // 2, max(room, 0))
    return (
        (text[:end], text[end + 1 :]) if end > 0 else (text[: max(room, 0)], text[max(room, 0) :])
    )


def rest_of_the_last(agent_state: AgentState) -> str:
    if not agent_state.unsent:
        raise DebugError("Nothing was cut from the last reply; ask for something first.")
    return agent_state.unsent

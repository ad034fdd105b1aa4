"""Keeping a reply within its budget. What is cut is kept, so that nothing need run again."""

from collections.abc import Sequence

from dbgtui.mcp_bridge.tools.agent_state import AgentState
from dbgtui.mcp_bridge.tools.tool import Toolset
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.text import plural

LEAST_FOR_NEWS = 400
"""Less room would not hold an action and a stop's first line, so the news then waits for later."""


def room_for_news(toolset: Toolset, text: str, budget: int, failed: bool) -> int:
    """Return the room for news: what the answer leaves, or an eighth if it must be cut anyway."""
    spare = budget - len(toolset.compose(text, [], failed=failed))
    return spare if spare >= 0 else max(budget // 8, LEAST_FOR_NEWS)


def fit(
    toolset: Toolset,
    agent_state: AgentState,
    text: str,
    news: Sequence[str],
    budget: int,
    failed: bool,
) -> str:
    """Compose a reply within the budget, and keep what was cut for the agent to ask for."""
    told, untold = _fit_news(toolset, news, room_for_news(toolset, text, budget, failed))
    whole = toolset.compose(text, told, failed=failed)
    room, rest = budget - sum(map(len, told)), ""
    while len(whole) > budget:
        # Escaping may make the text longer, so its room shrinks until the reply fits.
        shown, rest = _split(text, room)
        if rest:
            shown = toolset.cut_short(shown, _notice(toolset, rest), failed=failed)
        whole = toolset.compose(shown, told, failed=failed)
        room -= max(len(whole) - budget, 0) // 4 + 20
    agent_state.unsent = "\n".join(filter(None, (rest, untold)))
    return whole


def _fit_news(toolset: Toolset, news: Sequence[str], room: int) -> tuple[Sequence[str], str]:
    told, untold, length = news, "", room
    while length > 0 and (excess := len(toolset.compose("", told, failed=False)) - room) > 0:
        start, untold = _split("\n".join(news), length)
        told = [start, _notice(toolset, untold)] if untold else news
        length -= min(excess // 4, length // 8) + 20
    return told, untold


def _notice(toolset: Toolset, rest: str) -> str:
    count = plural(rest.strip("\n").count("\n") + 1, "more line")
    return f"… {count}: {toolset.how_to_go_on}"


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

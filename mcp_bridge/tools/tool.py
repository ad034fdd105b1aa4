"""What a tool is: its arguments, its handler, and the call that it serves."""

import asyncio
import contextlib
import difflib
import inspect
import json
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Protocol, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError

from dbgtui.mcp_bridge.tools.agent_state import AgentState
from dbgtui.mcp_bridge.tools.offer import Preferences
from dbgtui.session.base.errors import DebugError, explain
from dbgtui.session.base.model import Actor
from dbgtui.session.configurations.file import ConfigurationFile
from dbgtui.session.execution.state.states import STILL_BUILDING
from dbgtui.session.session import Session

LONGEST_WAIT = 50
"""Common clients give up on a call after 60 s."""
_GLANCE = 0.2

Nature = Literal["reads", "changes", "destroys"]
"""A tool that may run an agent's text, even as a condition or as input, counts as "destroys"."""


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @property
    def remark(self) -> str:
        """Return what the reply must say if an argument was not taken as it was given."""
        return ""


@dataclass(frozen=True)
class Request:
    """One tool call, as it travels from a client to the session that serves it."""

    agent: Actor
    toolset: str
    tool: str
    arguments: Mapping[str, Any]
    preferences: Preferences = Preferences()
    is_from_shell: bool = False
    """The call comes from `dbgtui call`, where lists and objects are written as strings."""


@dataclass(frozen=True)
class Reply:
    text: str
    is_error: bool = False

    def after(self, remark: str) -> "Reply":
        return Reply(f"{remark}\n{self.text}", self.is_error) if remark else self


class Directory(Protocol):
    """The running sessions, as one client can see and choose them."""

    def describe_sessions(self) -> str: ...

    def use_session(self, session_id: str) -> str: ...


@dataclass(frozen=True)
class Call:
    """What a tool's handler is given: the session, and the agent that is calling."""

    session: Session
    agent_state: AgentState
    directory: Directory
    preferences: Preferences
    began: float = field(default_factory=time.monotonic)

    @property
    def agent(self) -> Actor:
        return self.agent_state.agent

    @property
    def has_seen_the_stop(self) -> bool:
        """Say whether the agent knows of the current stop, and so may continue from it.

        The answer is no while the program runs, and at a stop that came after "still running". In a
        toolset where continuing is also the way to wait, the call must report that stop and not run
        past it.
        """
        control = self.session.control
        is_busy = control.state.is_moving or self.agent_state.launch
        return not (is_busy or (self.agent_state.is_waiting and control.run))

    def at_most(self, seconds: float) -> float:
        """Shorten a wait to end before the client gives up, counting the time already spent."""
        seconds = min(seconds, LONGEST_WAIT)
        return max(min(seconds, 3), min(seconds, self.began + LONGEST_WAIT + 3 - time.monotonic()))

    async def launch(self, launching: Callable[[], Awaitable[None]], seconds: float) -> float:
        """Launch or restart, and return the seconds left. A build goes on when they run out."""
        control, state = self.session.control, self.agent_state
        if self.is_building:
            raise DebugError(f"Your last launch is {STILL_BUILDING}.")

        async def launch() -> None:
            try:
                await launching()
            # The caller may be gone, so the fault is put into words here.
            except Exception as error:
                raise DebugError(explain(error)) from None
            # A lone program starts with no unread output. Among several, the first may have printed
            # by now, and that output must still be reported.
            if not control.programs.are_several:
                state.catch_up(control.programs.output)

        state.launch = self.session.launcher.launches.start(launch())
        return await self.collect_launch(seconds)

    async def collect_launch(self, seconds: float) -> float:
        """Wait for this agent's launch, if one is under way, and return the seconds left."""
        deadline = time.monotonic() + self.at_most(seconds)
        launch = self.agent_state.launch
        if launch is None:
            return seconds
        try:
            while not launch.done():
                await asyncio.wait([launch], timeout=max(deadline - time.monotonic(), _GLANCE))
                if self.is_building:
                    return 0
        except asyncio.CancelledError:
            if not self.is_building:  # Only a build outlasts a client that has given up.
                launch.cancel()
            raise
        self.agent_state.launch = None
        launch.result()
        return max(0, deadline - time.monotonic())

    @property
    def is_building(self) -> bool:
        return self.agent_state.launch is not None and self.session.launcher.is_building

    def configurations(self) -> ConfigurationFile:
        return ConfigurationFile.find(self.preferences.config, self.session.sources, self.folder)

    @property
    def folder(self) -> Path:
        return self.agent.folder or self.session.sources.folder


Handler = Callable[[Call, Any], Awaitable[str]]


@dataclass(frozen=True)
class Tool:
    name: str
    nature: Nature
    handler: Handler
    """The handler's docstring is sent as the description. Its second parameter gives the schema."""

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.handler) or "").split())

    @cached_property
    def arguments(self) -> type[Arguments]:
        model: type[Arguments] = list(get_type_hints(self.handler).values())[1]
        return model

    @cached_property
    def schema(self) -> dict[str, Any]:
        """Return the JSON schema, without the parts that cost an agent tokens and tell nothing."""
        full = self.arguments.model_json_schema()
        properties = {
            name: _brief(field_schema) for name, field_schema in full["properties"].items()
        }
        required = {"required": full["required"]} if "required" in full else {}
        return {"type": "object", "properties": properties, **required}

    def parse(self, arguments: Mapping[str, Any], *, is_from_shell: bool) -> Arguments:
        known = list(self.arguments.model_fields)
        for name in arguments.keys() - known:
            close = difflib.get_close_matches(name, known, n=1)
            advice = (
                f"did you mean {close[0]}?" if close else f"it takes {', '.join(known) or 'none'}."
            )
            raise DebugError(f"{self.name} has no argument {name}; {advice}")
        try:
            properties = self.schema["properties"]
            given = {
                name: _as(properties[name].get("type"), value, is_from_shell)
                for name, value in arguments.items()
                if value is not None
            }
            return self.arguments.model_validate(given)
        except ValidationError as error:
            faults = {fault["loc"][0]: fault["msg"] for fault in reversed(error.errors())}
            text = "; ".join(f"{name}: {message}" for name, message in faults.items())
            raise DebugError(f"{self.name} was not run; correct its arguments ({text}).") from None


def _as(kind: str | None, value: object, is_from_shell: bool) -> object:
    """Convert an argument to its type.

    Some clients send a list as JSON text, or true for "true".
    """
    if kind == "string" and isinstance(value, bool):
        return str(value).lower()
    if kind in ("array", "object") and isinstance(value, str):
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(value), list if kind == "array" else dict):
                return parsed
    if not is_from_shell:
        return value
    if kind in ("array", "object") and isinstance(value, str):
        value = [value]
    if kind == "object" and isinstance(value, list) and all("=" in str(pair) for pair in value):
        return dict(str(pair).split("=", 1) for pair in value)
    return value


def _brief(schema: dict[str, Any]) -> dict[str, Any]:
    choices = [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]
    merged = schema | (choices[0] if len(choices) == 1 else {"anyOf": choices})
    unsaid = {"title", "minimum", "maximum"} | ({"anyOf"} if len(choices) < 2 else set())
    if merged.get("default") in (None, [], {}, "", False):
        unsaid.add("default")
    return {key: value for key, value in merged.items() if key not in unsaid}


@dataclass
class Toolset:
    """The tools that one client is offered, and the form that their replies take."""

    name: str
    instructions: str
    tools: Mapping[str, Tool]
    how_to_go_on: str = "ask for less at a time"

    def offered(self, preferences: Preferences) -> Mapping[str, Tool]:
        return self.tools

    def find(self, name: str, preferences: Preferences) -> Tool:
        tools = self.offered(preferences)
        if name not in tools:
            raise DebugError(f"There is no tool {name}; the tools are {', '.join(tools)}.")
        return tools[name]

    def compose(self, text: str, news: Sequence[str], *, failed: bool) -> str:
        """Compose a reply from a tool's text or its error, and from what others did meanwhile."""
        return "\n".join([text, *news])

    def cut_short(self, start: str, notice: str, *, failed: bool) -> str:
        return f"{start}\n{notice}"

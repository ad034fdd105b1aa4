"""What a tool is: its arguments, its handler, and the call that it serves."""

import difflib
import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError

from dbgtui.mcp_bridge.offer import Preferences
from dbgtui.mcp_bridge.seat import Seat
from dbgtui.session.configurations.file import ConfigurationFile
from dbgtui.session.errors import DebugError
from dbgtui.session.model import Actor
from dbgtui.session.session import Session

LONGEST_WAIT = 50
"""Common clients give up on a call after 60 s."""

Nature = Literal["reads", "changes", "destroys"]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


@dataclass(frozen=True)
class Request:
    """One tool call, as it travels from a client to the session that serves it."""

    agent: Actor
    toolset: str
    tool: str
    arguments: Mapping[str, Any]
    preferences: Preferences = Preferences()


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
    session: Session
    seat: Seat
    directory: Directory
    preferences: Preferences

    @property
    def agent(self) -> Actor:
        return self.seat.agent

    @property
    def has_seen_the_stop(self) -> bool:
        """False while the program runs, and at a stop that came after "still running". Where
        continue is also the way to wait, it must tell of that stop, not run past it."""
        control = self.session.control
        return not (control.state.is_moving or (self.seat.is_waiting and control.run))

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
    """Its docstring is the description, and its second parameter's type gives the schema."""

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.handler) or "").split())

    @property
    def arguments(self) -> type[Arguments]:
        model: type[Arguments] = list(get_type_hints(self.handler).values())[1]
        return model

    @property
    def schema(self) -> dict[str, Any]:
        """The JSON schema, without what an agent would pay for and learn nothing from."""
        full = self.arguments.model_json_schema()
        properties = {name: _brief(each) for name, each in full["properties"].items()}
        required = {"required": full["required"]} if "required" in full else {}
        return {"type": "object", "properties": properties, **required}

    def parse(self, arguments: Mapping[str, Any]) -> Arguments:
        known = list(self.arguments.model_fields)
        for name in arguments.keys() - known:
            close = difflib.get_close_matches(name, known, n=1)
            advice = (
                f"did you mean {close[0]}?" if close else f"it takes {', '.join(known) or 'none'}."
            )
            raise DebugError(f"{self.name} has no argument {name}; {advice}")
        try:
            given = {name: value for name, value in arguments.items() if value is not None}
            for name, value in given.items():  # Agents write true where a tool takes "true".
                if isinstance(value, bool) and self.arguments.model_fields[name].annotation is str:
                    given[name] = str(value).lower()
            return self.arguments.model_validate(given)
        except ValidationError as error:
            faults = {fault["loc"][0]: fault["msg"] for fault in reversed(error.errors())}
            text = "; ".join(f"{name}: {message}" for name, message in faults.items())
            raise DebugError(f"{self.name} was not run; correct its arguments ({text}).") from None


def _brief(schema: dict[str, Any]) -> dict[str, Any]:
    choices = [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]
    merged = schema | (choices[0] if len(choices) == 1 else {"anyOf": choices})
    unsaid = {"title"} | ({"anyOf"} if len(choices) < 2 else set())
    if merged.get("default") in (None, [], {}, ""):
        unsaid.add("default")
    return {key: value for key, value in merged.items() if key not in unsaid}


@dataclass
class Toolset:
    name: str
    instructions: str
    tools: Mapping[str, Tool]

    def offered(self, preferences: Preferences) -> Mapping[str, Tool]:
        return self.tools

    def find(self, name: str, preferences: Preferences) -> Tool:
        tools = self.offered(preferences)
        if name not in tools:
            raise DebugError(f"There is no tool {name}; the tools are {', '.join(tools)}.")
        return tools[name]

    def compose(self, text: str, news: Sequence[str], *, failed: bool) -> str:
        """A whole reply, from a tool's text or its error and from what others did meanwhile."""
        return "\n".join([text, *news])

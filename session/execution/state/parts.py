"""What outlives a run, and is handed to every part of the session that needs it."""

from collections.abc import Iterator
from dataclasses import dataclass

from dbgtui.session.base.events import Events
from dbgtui.session.breakpoints.operations import Breakpoints
from dbgtui.session.execution.state.output import Output
from dbgtui.session.execution.state.timeline import Timeline
from dbgtui.session.execution.state.visit import Visit
from dbgtui.session.gate.activity import Gate
from dbgtui.session.source.sources import Sources


@dataclass
class StepOptions:
    """How steps behave until the person or a launch configuration says otherwise."""

    into_libraries: bool


@dataclass(frozen=True)
class SessionParts:
    events: Events
    gate: Gate
    sources: Sources
    output: Output
    """The first program writes to this output, and so does each run that takes its place."""
    breakpoints: Breakpoints
    timeline: Timeline
    visit: Visit
    step_options: StepOptions
    stop_numbers: Iterator[int]

"""What outlives a run, and is handed to every part of the session that needs it."""

from collections.abc import Iterator
from dataclasses import dataclass

from dbgtui.session.base.events import Events
from dbgtui.session.breakpoints.operations import Breakpoints
from dbgtui.session.execution.state.output import Output
from dbgtui.session.execution.state.timeline import Timeline
from dbgtui.session.gate.activity import Gate
from dbgtui.session.source.sources import Sources


@dataclass(frozen=True)
class SessionParts:
    events: Events
    gate: Gate
    sources: Sources
    output: Output
    """That of the first program, which its successors go on with."""
    breakpoints: Breakpoints
    timeline: Timeline
    stop_numbers: Iterator[int]

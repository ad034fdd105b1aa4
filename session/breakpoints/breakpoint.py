"""One breakpoint: what was asked for, and what the debuggers made of it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dbgtui.session.backend.breakpoints import Binding, BreakpointSpec
from dbgtui.session.backend.debuggee import Debuggee
from dbgtui.session.backend.hits import HitCondition, LogMessage
from dbgtui.session.base.model import Actor, Reason
from dbgtui.session.source.anchors import Anchor
from dbgtui.session.source.locations import Line, Location

FOR_ANOTHER_PROGRAM = Binding(
    False, message="no program in its file's language is being debugged", is_pending=True
)


def relevance(binding: Binding) -> tuple[bool, ...]:
    """Rank what several processes made of one breakpoint. The highest binding is the one shown."""
    return binding.has_code, binding.bound, binding is not FOR_ANOTHER_PROGRAM


@dataclass(eq=False)
class Breakpoint:
    spec: BreakpointSpec
    owner: Actor
    enabled: bool = True
    hits: int = 0
    bindings: dict[Debuggee, Binding] = field(default_factory=dict)
    anchor: Anchor | None = None
    is_once: bool = False
    """The breakpoint is removed at its first stop."""
    is_restored: bool = False
    """The breakpoint comes from the saved workspace, and so may be meant for another program."""

    @property
    def id(self) -> int:
        return self.spec.id

    def is_for(self, debuggee: Debuggee) -> bool:
        return True

    @property
    def binding(self) -> Binding | None:
        """Return the most relevant binding, or None until a debugger has seen the breakpoint."""
        return max(self.bindings.values(), key=relevance, default=None)

    @property
    def location(self) -> Location:
        """Return where the breakpoint really is, which may not be where it was asked for."""
        asked, binding = self.spec.location, self.binding
        if isinstance(asked, Line) and binding and binding.bound and binding.line:
            return Line(asked.path, binding.line)
        return asked

    @property
    def terms(self) -> str:
        """Write the condition, hit condition and message as `:break` takes them."""
        spec = self.spec
        terms = {"if": spec.condition, "hit": spec.hit_condition, "log": spec.log_message}
        return " ".join(f"{keyword} {term}" for keyword, term in terms.items() if term)

    @property
    def trouble(self) -> str:
        """Say why the breakpoint is unbound or has moved. The text is empty if all is well."""
        asked, binding = self.spec.location, self.binding
        if not self.enabled or binding is None:
            return ""
        if not binding.bound:
            return f"not bound: {binding.message or 'the debugger has not found its code yet'}"
        if isinstance(asked, Line) and asked != self.location:
            return f"moved from line {asked.line}, which has no code to stop at"
        return ""


@dataclass(eq=False)
class TemporaryBreakpoint(Breakpoint):
    """An unlisted breakpoint that lasts until the next stop: for "run to here", or a trace."""

    reason: Reason = Reason.ARRIVED
    """A stop at this breakpoint is given this reason."""
    on_log: Callable[[str], object] | None = None
    """If set, this function gets the logged lines in place of the output pane."""


@dataclass(eq=False)
class EntryBreakpoint(TemporaryBreakpoint):
    """The hidden breakpoint behind one program's stop on entry.

    It lasts until that program stops.
    """

    reason: Reason = Reason.ENTRY
    debuggees: set[Debuggee] = field(default_factory=set)

    def is_for(self, debuggee: Debuggee) -> bool:
        return debuggee in self.debuggees


@dataclass(frozen=True)
class SavedBreakpoint:
    """What a saved workspace keeps of a breakpoint."""

    location: Location
    condition: str | None
    hit_condition: HitCondition | None
    log_message: LogMessage | None
    enabled: bool
    anchor: Anchor | None

"""What a path such as `order.rows[0]` meant at a moment. A path is walked, and never evaluated."""

import ast
import itertools
from dataclasses import dataclass

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.variable_paths import VariablePath, parse_path
from dbgtui.session.recording.flow.library_containers import is_library_container
from dbgtui.session.recording.flow.reads import member_of
from dbgtui.session.recording.run.events import Moment
from dbgtui.session.recording.run.values import contradicts
from dbgtui.session.recording.state.copies import CONTAINERS, IMMUTABLE, SETS, Copy, copy_of, key_of
from dbgtui.session.recording.state.heap import contents_of
from dbgtui.session.recording.state.readings import (
    attribute_of,
    global_in,
    source_of_variable,
    variable_at,
)
from dbgtui.session.recording.state.showing import text_at
from dbgtui.session.recording.state.sources import UNSEEN, Source
from dbgtui.session.recording.state.variables import Variable, mangled, variable_named
from dbgtui.session.recording.store.layout import Shape


class NoSuchPathError(DebugError):
    pass


@dataclass(frozen=True)
class Slot:
    """One attribute or item of one object."""

    owner: Copy
    key: object
    is_attribute: bool

    def last_seen(self, before: int) -> int | None:
        """Return when the slot was last known, if unrecorded code may have set it since."""
        process = self.owner.process
        if self.is_attribute:
            field = attribute_of(process, self.owner, str(self.key), before)
            return field.seen if field.is_doubtful else None
        contents = contents_of(process, self.owner.value, before)
        is_doubtful = contents and contents.is_doubtful and self.owner.shape not in IMMUTABLE
        return contents.seen if contents and is_doubtful else None


@dataclass(frozen=True)
class Found:
    """The variable or slot that a path leads to, and what was in it."""

    place: Variable | Slot
    source: Source | None
    """The source is None if nothing was there at that moment."""


def is_path(text: str) -> bool:
    """Tell whether a text is a path as Python spells one, which has no `->` and no `#`."""
    path = parse_path(text)
    if path is None:
        return False
    members = (step.removeprefix(".") for step in path.steps if not step.startswith("["))
    return all(name.isidentifier() for name in (path.name, *members))


def split_path(text: str) -> VariablePath:
    path = parse_path(text)
    if not (path and is_path(text)):
        raise DebugError(
            f"{text!r} is no variable, attribute or item. The past runs no code, so name one, "
            "as in order.rows[0]."
        )
    return path


def find_path(at: Moment, path: str) -> Found:
    name, steps = split_path(path)
    variable = variable_named(at, name)
    if variable is None:
        raise NoSuchPathError(f"The recording has no {name} in {at.call.name}; choose a frame.")
    source, seen = source_of_variable(variable, at.place), variable_at(at, name)
    if seen is None or (source and contradicts(seen.value, source.value)) or source is None:
        source = seen and Source.unknown(UNSEEN, seen.value)
    elif seen.seen is not None:
        source = source.inferred()
    found = Found(variable, source)
    for step, following in itertools.zip_longest(steps, steps[1:], fillvalue=""):
        birth = copy_of(at.process, found.source and found.source.value, at.place)
        # The recording has an exception's `args` as the exception's own items.
        is_arguments = birth and birth.shape == Shape.EXCEPTION and step == ".args"
        if not (is_arguments and following.startswith("[")):
            found = member_at(at, found.source, name, step)
        name += step
    return found


def member_at(at: Moment, owner: Source | None, path: str, step: str) -> Found:
    if owner is None:
        raise NoSuchPathError(
            f"The recording has no value of {path} then; ask at another position, or ask its "
            "history."
        )
    birth, is_attribute = copy_of(at.process, owner.value, at.place), step.startswith(".")
    if birth is None or not (is_attribute or birth.shape in (*CONTAINERS, Shape.TABLE)):
        raise NoSuchPathError(
            f"{path} was {text_at(at, owner.value)}, and the recording has no {step} of that; "
            f"ask about {path} itself."
        )
    key = (
        mangled(at.call.function, step[1:]) if is_attribute else _key(at, birth, step[1:-1].strip())
    )
    source = member_of(owner, at.process, key, at.place, is_attribute=is_attribute)
    if source is None and birth.shape == Shape.TABLE and not is_attribute:
        raise NoSuchPathError(
            f"{path} was {text_at(at, owner.value)}, and the recording has no single column "
            f"{step} of that; ask about a frame's column, or about {path} itself."
        )
    if source is None and birth.shape == Shape.TABLE:
        raise NoSuchPathError(
            f"{path} was {text_at(at, owner.value)}, and of that the recording follows only the "
            f"columns; ask about one, or about {path} itself."
        )
    variable = is_attribute and global_in(birth, str(key))
    return Found(variable or Slot(birth, key, is_attribute), source)


def slot_in_library_container(at: Moment, path: str) -> Slot | None:
    """Return the slot of a path such as `cache["a"]`, whose value only the library could tell."""
    name, steps = split_path(path)
    if not (steps and steps[-1].startswith("[")):
        return None
    owner = find_path(at, "".join([name, *steps[:-1]])).source
    birth = copy_of(at.process, owner and owner.value, at.place)
    if birth is None or not is_library_container(birth):
        return None
    return Slot(birth, _key(at, birth, steps[-1][1:-1].strip()), False)


def _key(at: Moment, container: Copy, text: str) -> object:
    """Parse a key, which is a literal, a path, or the text that the variables pane shows."""
    contents = contents_of(at.process, container.value, at.place)
    keys = list(contents.pairs) if contents else []
    try:
        key = ast.literal_eval(text)
        hash(key)
    except (ValueError, SyntaxError, TypeError):
        for own, (source, _) in contents.pairs.items() if contents else ():
            if text_at(at, source.value) == text:
                return own
        named = find_path(at, text).source
        return key_of(at.process, named and named.value, at.place)
    if container.shape in SETS and isinstance(key, int):
        return keys[key] if 0 <= key < len(keys) else object()
    if container.shape != Shape.DICT and contents and isinstance(key, int) and key < 0:
        return key + contents.length if -key <= contents.length else object()
    return key

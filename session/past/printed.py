"""What the program had printed at a position."""

import itertools

from dbgtui.session.base.events import Events
from dbgtui.session.execution.output import MAX_LINES, Output
from dbgtui.session.recording.recording import Recording
from dbgtui.session.recording.sites import Kind


class PastOutput:
    """Most steps print nothing, so the last answer is kept."""

    def __init__(self) -> None:
        self._key: object = None
        self._output = Output(Events())

    def at(self, recording: Recording, position: int) -> Output:
        writes = recording.find_anywhere(lambda _: {Kind.OUTPUT}, recording.before(position), True)
        last = list(itertools.islice(writes, 1))
        if (recording, last) != self._key:
            positions = [*last, *itertools.islice(writes, 2 * MAX_LINES)]
            self._key, self._output = (recording, last), Output(Events())
            self._output.write("".join(map(recording.value_at, reversed(positions))))
        return self._output

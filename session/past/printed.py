"""What the program had printed at a position."""

import itertools

from dbgtui.session.base.events import Events
from dbgtui.session.execution.state.output import MAX_LINES, Output
from dbgtui.session.recording.run.recording import Recording


class PastOutput:
    """The output at a position. The last one is cached, since most steps print nothing."""

    def __init__(self) -> None:
        self._key: object = None
        self._output = Output(Events())

    def at(self, recording: Recording, position: int) -> Output:
        writes = recording.output(position)
        last = list(itertools.islice(writes, 1))
        if (recording, last) != self._key:
            pieces = [*last, *itertools.islice(writes, 2 * MAX_LINES)]
            self._key, self._output = (recording, last), Output(Events())
            self._output.write("".join(text for _, text in reversed(pieces)))
        return self._output

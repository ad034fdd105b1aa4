"""What every answer must say of a recording that lacks some of its run."""

from typing import TYPE_CHECKING

from dbgtui.session.base.text import visible

if TYPE_CHECKING:
    from dbgtui.session.recording.run.recording import Recording


def caveats_of(recording: "Recording") -> list[str]:
    caveats = [f"the recording {fault}" for fault in recording.faults]
    caveats += [
        f"process {process.pid} is recorded only in part: {process.fault}"
        for process in recording.processes
        if process.fault
    ]
    if gap := recording.dropped:
        caveats.append(
            f"@{gap.start} to @{gap.stop - 1} was dropped, to keep within recording_limit"
        )
    if recording.only_in:
        caveats.append(f"only what ran during {', '.join(recording.only_in)} is recorded")
    return [visible(f"({caveat})") for caveat in caveats]

"""Saying why a recording has nothing for a name or a place, and what to do about it."""

import difflib
from collections.abc import Iterator

from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.sites import SourceFile
from dbgtui.session.source.locations import Function, Line, Location


def about_libraries(recording: Recording) -> str:
    """Return a sentence on which libraries are recorded, for a name that may be in one."""
    if not recording.included:
        return "No library is recorded; for one, launch with include."
    if absent := [name for name in recording.included if not _has_package(recording, name)]:
        return f"No Python code of {absent[0]} ran; give include the name that is imported."
    return f"Of the libraries, the recording has only {', '.join(recording.included)}."


def no_code_at(recording: Recording, location: Location) -> str:
    match location:
        case Function(name):
            return no_function(recording, name)
        case Line(path, line) if any(file.path == path for file in _files(recording)):
            return f"No statement starts at or after line {line} of {path.name}; choose another."
        case Line(path) if not {"site-packages", "dist-packages", "lib"} & set(path.parts):
            return f"{path.name} did not run in the recording; check the file and the launch."
    return f"No recorded code is there. {about_libraries(recording)}"


def no_function(recording: Recording, name: str) -> str:
    own_name = name.rpartition(".")[2]
    names = {site.name.rpartition(".")[2] for file in _files(recording) for site in file.functions}
    if close := difflib.get_close_matches(own_name, names, n=1, cutoff=0.8):
        return f"The recording has no function {name}; did you mean {close[0]}?"
    return f"The recording has no function {name}. {about_libraries(recording)}"


def no_package(recording: Recording, name: str) -> str | None:
    if _has_package(recording, name):
        return None
    if name in recording.included:
        return about_libraries(recording)
    return f"No code of {name} is recorded; if it is a library, add it to include."


def _has_package(recording: Recording, name: str) -> bool:
    return any(f"{file.module}.".startswith(f"{name}.") for file in _files(recording))


def _files(recording: Recording) -> Iterator[SourceFile]:
    return (file for process in recording.processes for file in process.files)

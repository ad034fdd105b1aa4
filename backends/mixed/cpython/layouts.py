"""The offsets of the members of CPython's structures, in a usual 64-bit build.

Each number is `offsetof` that member in the version's own headers. A version lists only the members
that it has moved.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Layout:
    version: tuple[int, int] = (3, 8)

    # These members are in PyThreadState.
    thread_id: int = 176
    current_frame: tuple[int, ...] = (24,)
    """The pointers at these offsets lead to the current frame, one after another."""

    # These members are in PyFrameObject, and from 3.11 on in _PyInterpreterFrame.
    previous: int = 24
    code: int = 32
    globals: int = 48
    instruction: int = 104
    locals: int = 360
    frame_object: int = 0
    owner: int = 0

    # These members are in PyCodeObject.
    first_line: int = 40
    filename: int = 104
    name: int = 112
    line_table: int = 120
    bytecode: int = 0

    # A tuple's items and a string's characters begin at these offsets.
    tuple_items: int = 24
    ascii_text: int = 48
    other_text: int = 72


_3_8 = Layout()
_3_9 = replace(_3_8, version=(3, 9))
_3_10 = replace(_3_9, version=(3, 10), instruction=96, locals=352)
_3_11 = Layout(
    version=(3, 11),
    thread_id=152,
    current_frame=(56, 8),
    previous=48,
    globals=8,
    instruction=56,
    locals=72,
    frame_object=40,
    owner=69,
    first_line=72,
    filename=112,
    name=120,
    line_table=136,
    bytecode=184,
)
_3_12 = replace(
    _3_11,
    version=(3, 12),
    thread_id=136,
    current_frame=(56, 0),
    previous=8,
    code=0,
    globals=24,
    frame_object=48,
    owner=70,
    first_line=68,
    bytecode=192,
    ascii_text=40,
    other_text=56,
)
_3_13 = replace(_3_12, version=(3, 13), thread_id=152, current_frame=(72,), bytecode=200)
_3_14 = replace(_3_13, version=(3, 14), locals=80, owner=74, bytecode=208, tuple_items=32)

LAYOUTS = {layout.version: layout for layout in (_3_8, _3_9, _3_10, _3_11, _3_12, _3_13, _3_14)}

"""The recorder imports nothing of the session's, so each side has its own copy of the numbers."""

from dbgtui.backends.python.engine.recording import layout as written
from dbgtui.session.recording.store import layout as read


def test_the_recorder_and_the_store_agree():
    numbers = {it.name: it.value for kind in (read.Tag, read.Fixed, read.Shape) for it in kind}
    numbers |= {it: getattr(read, it) for it in ("FIRST_SITE", "IS_OBJECT", "IS_KEPT", "IS_CUT")}
    assert {name: getattr(written, name) for name in numbers} == numbers

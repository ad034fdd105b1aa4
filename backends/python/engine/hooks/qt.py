"""Before Python 3.12 each thread needs a trace function, and Qt starts its threads by itself."""

from __future__ import annotations

from _weakref import ref
from collections.abc import Callable
from typing import Any

from ..base import c_api
from .tracing import TracingHooks


def trace_qt_threads(core: Any, hooks: TracingHooks) -> None:
    direct = core.Qt.ConnectionType.DirectConnection

    def on_started() -> None:
        c_api.keep_thread_state(True)
        hooks.trace_this_thread()

    def traced(run: Callable[[], object]) -> Callable[[], object]:
        def run_traced() -> object:
            hooks.trace_this_thread()
            return run()

        return run_traced

    make_thread, start_in_pool = core.QThread.__init__, core.QThreadPool.start

    def __init__(self: Any, *positional: object, **named: object) -> None:
        """Our slot is the first to hear of the thread's start, and it runs in the new thread."""
        make_thread(self, *positional, **named)
        self.started.connect(on_started, direct)
        self.finished.connect(lambda: c_api.keep_thread_state(False), direct)

    def start(self: Any, job: Any, *positional: object, **named: object) -> None:
        if not isinstance(job, core.QRunnable):
            job = traced(job) if callable(job) else job
        elif hasattr(type(job).run, "__code__"):
            weak_job = ref(job)  # The job must not refer to itself, or it would be freed late.
            job.run = traced(lambda: type(weak_job()).run(weak_job()))  # type: ignore[union-attr]
        start_in_pool(self, job, *positional, **named)

    core.QThread.__init__, core.QThreadPool.start = __init__, start

"""Forks, of which gdb's DAP mode tells nothing."""

from typing import Any

import gdb


def watch_forks() -> None:
    events = gdb.dap.events

    class Fork(gdb.Breakpoint):  # type: ignore[misc]
        def stop(self) -> bool:
            events.send_event("dbgtuiFork")
            return False

    def exited(event: Any) -> None:
        """It takes letting go of the parent, to follow the child, for the program's end."""
        others = (inferior for inferior in gdb.inferiors() if inferior.num != event.inferior.num)
        if not any(inferior.pid for inferior in others):
            events._on_exit(event)

    def set_thread(number: int) -> None:
        """Its own takes the number for one within the process, which in a child it is not."""
        for thread in gdb.selected_inferior().threads():
            if thread.global_num == number:
                thread.switch()

    gdb.dap.next.set_thread = set_thread
    Fork("fork", internal=True, qualified=True)
    gdb.events.exited.disconnect(events._on_exit)
    gdb.events.exited.connect(exited)

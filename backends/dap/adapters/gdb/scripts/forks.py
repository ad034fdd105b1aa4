"""The corrections for forks, which gdb's DAP mode neither reports nor follows properly."""

from typing import Any

import gdb


def watch_forks() -> None:
    events = gdb.dap.events

    class Fork(gdb.Breakpoint):  # type: ignore[misc]
        def stop(self) -> bool:
            events.send_event("dbgtuiFork")
            return False

    def exited(event: Any) -> None:
        """Report only the last process's exit. gdb also reports a parent that it lets go."""
        others = (inferior for inferior in gdb.inferiors() if inferior.num != event.inferior.num)
        if not any(inferior.pid for inferior in others):
            events._on_exit(event)

    def set_thread(number: int) -> None:
        """Select a thread by its global number.

        gdb's own function takes the number for one within the process, which differs in a child.
        """
        for thread in gdb.selected_inferior().threads():
            if thread.global_num == number:
                thread.switch()

    gdb.dap.next.set_thread = set_thread
    Fork("fork", internal=True, qualified=True)
    gdb.events.exited.disconnect(events._on_exit)
    gdb.events.exited.connect(exited)

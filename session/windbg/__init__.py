"""WinDbg's language, interpreted over the session's operations.

`interpreted_commands` lists the commands.
"""

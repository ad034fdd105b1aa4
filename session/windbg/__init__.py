"""WinDbg's language, interpreted over the session's operations. `table` lists its commands."""

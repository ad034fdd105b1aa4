"""Go, through Delve."""

LOG_FILE = "log"
"""Delve writes its own messages to this file in the run's scratch folder."""

"""Scripts that run outside our process. They import nothing of ours, and work on Python 3.8."""

from pathlib import Path

FOLDER = Path(__file__).parent

"""Scripts that run in debugpy's processes. Each imports nothing of ours, and suits Python 3.8."""

from pathlib import Path

FOLDER = Path(__file__).parent

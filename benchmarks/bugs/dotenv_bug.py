"""Adding a key to a .env file corrupts the last setting, and the new key cannot be read back."""

import sys
import tempfile
from pathlib import Path

from dotenv import dotenv_values, set_key

ending = "\n" if sys.argv[1:] == ["works"] else ""
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, ".env")
    path.write_text("REGION=north\nWORKERS=4" + ending)
    set_key(path, "MODE", "fast")
    result = dict(dotenv_values(path))

assert result == {"REGION": "north", "WORKERS": "4", "MODE": "fast"}

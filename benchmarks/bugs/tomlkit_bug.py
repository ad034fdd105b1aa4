"""A valid date and time is rejected as an invalid date when a comment follows it."""

import sys
from datetime import datetime

import tomlkit

comment = "" if sys.argv[1:] == ["works"] else "  # local time"
text = f"""[backup]
name = "nightly"
started = 2022-11-03 01:15:00{comment}
keep = 7
"""

result = tomlkit.parse(text)["backup"]["started"]
assert result == datetime(2022, 11, 3, 1, 15)

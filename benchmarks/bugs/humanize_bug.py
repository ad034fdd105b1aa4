"""A thousand decillion is put into words as "0.0 googol"."""

import sys

from humanize import intword

decillions = 900 if sys.argv[1:] == ["works"] else 1000

result = intword(decillions * 10**33)
assert result == f"{decillions}.0 decillion"

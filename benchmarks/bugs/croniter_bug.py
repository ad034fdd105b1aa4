"""The previous run of a daily February job comes out a day early in a leap year."""

import sys
from datetime import datetime

from croniter import croniter

year, last_day = (2023, 28) if sys.argv[1:] == ["works"] else (2024, 29)
schedule = croniter("30 6 * 2 *", datetime(year, 4, 10))

result = schedule.get_prev(datetime)
assert result == datetime(year, 2, last_day, 6, 30)

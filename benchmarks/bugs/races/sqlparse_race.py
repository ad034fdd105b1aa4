"""Two threads may be the first to read SQL, and must then get the same tokens."""

import re
import threading

from sqlparse import keywords, lexer


def read():
    found.append([kind for kind, _ in lexer.tokenize("select 1")])


# With the patterns in re's cache, the lexer is set up so quickly that the race is rare.
for pattern, _ in keywords.SQL_REGEX:
    re.compile(pattern, re.IGNORECASE | re.UNICODE)
found = []
threads = [threading.Thread(target=read) for _ in range(2)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
assert found[0] == found[1]

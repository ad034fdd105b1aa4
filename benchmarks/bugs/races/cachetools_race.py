"""Two threads that ask a locked cache for one key must get one object."""

import threading

from cachetools import cached


@cached({}, lock=threading.Lock())
def pool_for(name):
    return {"name": name, "slots": [str(n) for n in range(20)]}


pools = []
threads = [threading.Thread(target=lambda: pools.append(pool_for("main"))) for _ in range(2)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
assert pools[0] is pools[1]

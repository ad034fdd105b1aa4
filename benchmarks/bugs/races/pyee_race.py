"""A listener that is to run once must bear two threads that emit its event."""

from concurrent.futures import ThreadPoolExecutor

from pyee import EventEmitter

emitter, heard = EventEmitter(), []
emitter.once("ready", heard.append)
with ThreadPoolExecutor(2) as pool:
    list(pool.map(lambda n: emitter.emit("ready", n), range(2)))
assert len(heard) == 1

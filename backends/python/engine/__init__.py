"""The debugger that runs inside a Python program, and speaks DAP to dbgtui.

The engine is a guest in that process, and keeps to three rules.

- The engine runs on Python 3.8, and imports only its own modules and a few standard ones.
  `boot/sitecustomize.py` loads them all so that the program can neither see nor replace them.
- The engine takes functions from a module as it starts, as in `from time import monotonic`, and
  never looks one up later. A test that mocks `time.monotonic` must not stop our clock or count
  our calls.
- The engine keeps no frame or value of the program's after a stop, which would keep files open.

Each folder is a room, and imports only from those before it: `base`, `values`, then `hooks` and
`recording`, `stopping`, then `inspection` and `integrations`, `server`, and at the top `start`
for a process that is debugged and `record_only` for one that is only recorded.
"""

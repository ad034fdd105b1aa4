"""Effects, which are what a recorded program does to the world: queries, HTTP calls, files.

Each file of `libraries/` has the observers of one library. An observer is a generator that takes
the arguments of the function that it watches. It begins an effect and yields it, or yields None. It
is then sent the function's result, with which it ends the effect.
"""

"""What a recorded program does to the world: queries, HTTP calls, files and the like.

Each file of `libraries/` has the observers of one library. An observer is a generator that takes
the arguments of the function that it watches, yields once, and is sent the function's result.
"""

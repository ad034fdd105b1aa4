"""The converter for recordings of format 1, which kept samples of values and not operations.

Such a file is a series of records, each a letter, a length of four bytes and that much zlib data:
`H` for the heading, `D` to declare a process and its files, `P`, `K` and `V` for a chunk's process,
keys and values, and `E` for the end.
"""

"""The commands that the console, the keys and the palette offer.

`command_table` declares each command once. A command's handler takes a `CommandContext` and the
text of the argument, and may return a line to show.
"""

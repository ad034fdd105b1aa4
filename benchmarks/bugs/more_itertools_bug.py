"""Splitting words into sentences with a limit on the splits gives an extra, empty sentence."""

import sys

from more_itertools import split_after

last = "home" if sys.argv[1:] == ["works"] else "home."
words = ["It", "rained.", "We", "went", last]

result = list(split_after(words, lambda word: word.endswith("."), maxsplit=2))
assert result == [["It", "rained."], ["We", "went", last]]

"""A numbered step written after a bullet list ends up in the paragraph above that list."""

import sys

import mistune

number = 1 if sys.argv[1:] == ["works"] else 2
html = mistune.html(f"Ingredients:\n- flour\n- water\n\n{number}. knead\n")

result = sorted(["flour", "water", "knead"], key=html.index)
assert result == ["flour", "water", "knead"]

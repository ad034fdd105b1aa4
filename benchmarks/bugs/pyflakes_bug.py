"""Checking a file that adds to a variable named print crashes with an AttributeError."""

import ast
import sys

from pyflakes.checker import Checker

statement = "print = print + 1" if sys.argv[1:] == ["works"] else "print += 1"
tree = ast.parse(f"import os\n{statement}\n")

result = [type(message).__name__ for message in Checker(tree, "pages.py").messages]
assert result == ["UnusedImport"]

"""A version with an epoch is rejected by a wildcard specifier that it should match."""

import sys

from packaging.specifiers import SpecifierSet

epoch = "" if sys.argv[1:] == ["works"] else "1!"
wanted = SpecifierSet(f"=={epoch}4.0.*")
available = [epoch + number for number in ("3.9", "4", "4.0.2", "4.1")]

result = list(wanted.filter(available))
assert result == [f"{epoch}4", f"{epoch}4.0.2"]

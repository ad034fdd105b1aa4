"""Converting a file's sites from format 1 to the current format.

Some old sites become several. The extra ones are called companions, and are numbered after the
rest.
"""

import ast
from typing import Any

_PLAIN = ("statement", "test", "loop")


class Sites:
    """One file's old sites, as rows of the current format."""

    def __init__(self, old: list[dict[str, Any]], first: int) -> None:
        self._old = old
        self._first = first
        self.rows: list[list[Any]] = [[] for _ in old]
        self.strings: list[str] = []
        self.companions: dict[tuple[int, str], int] = {}
        """A site's index and a role map to the index of the companion with that role."""
        for index, site in enumerate(old):
            self.rows[index] = self._row(index, site)

    def _index(self, number: int | None) -> int | None:
        return None if number is None else number - self._first

    def _function_around(self, index: int, name: str | None = None) -> int:
        """Return the index of the nearest function around a site, or the nearest with a name."""
        current: int | None = index
        while current is not None:
            site = self._old[current]
            if site["kind"] == "function" and name in (None, site["name"]):
                return current
            current = self._index(site["in"])
        return 0

    def _new(
        self, index: int, kind: str, name: str, operands: list[Any], **facts: Any
    ) -> list[Any]:
        site = self._old[index]
        span = site["line"], 0, site["line"], -1
        return [
            kind,
            *span,
            self._index(site["in"]),
            name,
            operands,
            {"text": site["text"], **facts},
        ]

    def _add(self, index: int, role: str, row: list[Any]) -> int:
        self.companions[index, role] = len(self.rows)
        self.rows.append(row)
        return len(self.rows) - 1

    def _row(self, index: int, site: dict[str, Any]) -> list[Any]:
        kind, name, text = site["kind"], site.get("name", ""), site["text"]
        operands: list[Any] = [[label, self._index(n)] for label, n in site.get("operands", ())]
        unlabelled = [["", number] for _, number in operands]
        if kind in ("call", "store"):
            self._add(index, "look", self._new(index, "look", "", []))
        if kind == "function":
            return self._function(index, site, operands)
        if kind in _PLAIN:
            facts: dict[str, Any] = {
                fact: site[fact] for fact in ("last_line", "is_partial") if fact in site
            }
            facts |= {"ways": list(map(self._index, site["ways"]))} if "ways" in site else {}
            branch = self._index(site.get("branch"))
            return self._new(index, kind, "", unlabelled, branch=branch, **facts)
        if kind in ("read", "parameter", "write") or (kind == "before" and text.isidentifier()):
            return self._variable(index, site, operands)
        if kind == "store":
            return self._store(index, name, operands)
        if kind == "member":
            is_attribute = name.startswith(".")
            return self._new(
                index, "attribute" if is_attribute else "item", name[1:] * is_attribute, operands
            )
        if kind == "call":
            labelled = [[_argument_label(label), number] for label, number in operands]
            return self._new(index, "call", name, labelled)
        if kind == "result":
            return self._new(
                index, "yield" if text.startswith("yield") else "return", "", unlabelled
            )
        if kind == "constant":
            return self._new(index, "constant", "", [], **self._constant(text))
        is_display = operands and all(label == f"[{n}]" for n, (label, _) in enumerate(operands))
        return self._new(
            index, "display" if is_display and text[:1] != "{" else "operator", "", unlabelled
        )

    def _function(self, index: int, site: dict[str, Any], parameters: list[Any]) -> list[Any]:
        facts = {"style": "function" if index else "module", "unseen": site.get("unseen", [])}
        yields = (
            own
            for own, other in enumerate(self._old)
            if other["kind"] == "result" and other["text"].startswith("yield")
        )
        if site["text"].startswith("async") or any(
            self._function_around(result) == index for result in yields
        ):
            facts["suspends"] = True
        return self._new(index, "function", site["name"], parameters, **facts)

    def _variable(self, index: int, site: dict[str, Any], operands: list[Any]) -> list[Any]:
        kind, name, scope_name = site["kind"], site.get("name", site["text"]), site.get("home")
        if kind == "before":  # The matching write comes two sites later.
            scope_name = self._old[index + 2].get("home")
        place = {"home": self._function_around(index, scope_name)}
        if kind in ("read", "before"):
            return self._new(
                index,
                "local" if scope_name is None or kind == "before" else "read",
                name,
                [],
                **place,
            )
        if kind == "write":
            self._add(index, "delete", self._new(index, "delete", name, [], **place))
        return self._write(index, kind, name, operands, place)

    def _write(
        self, index: int, kind: str, name: str, operands: list[Any], place: dict[str, int]
    ) -> list[Any]:
        label, source = operands[0] if operands else ("", None)
        path: list[Any] = []
        if label == "[*]":
            source = self._add(
                index, "next", self._new(index, "next", "", [["", source]], counter=index)
            )
        elif label:
            path = [int(label[1:-1]) if label[1:-1].isdigit() else ["unknown"]]
        return self._new(
            index, kind, name, [] if source is None else [["", source]], path=path, **place
        )

    def _store(self, index: int, name: str, operands: list[Any]) -> list[Any]:
        """Convert a store. Format 1 logged the stored value, which a hidden variable now holds."""
        scope = {"home": self._function_around(index)}
        value = self._add(index, "value", self._write(index, "write", "(stored)", operands, scope))
        attribute = name[1:] if name.startswith(".") else ""

        def parts(role: str) -> list[Any]:
            labels = ["owner"] if attribute else ["owner", "key"]
            return [
                [label, self._add(index, role + label, self._new(index, "operator", "", []))]
                for label in labels
            ]

        self._add(index, "remove", self._new(index, "remove", attribute, parts("removed ")))
        return self._new(index, "store", attribute, [["", value], *parts("")])

    def _constant(self, text: str) -> dict[str, Any]:
        try:
            value = ast.literal_eval(text)
        except (ValueError, SyntaxError):
            return {}
        if isinstance(value, str):
            self.strings.append(value)
            return {"string": len(self.strings) - 1}
        return {"value": value} if isinstance(value, int | float | None) else {}


def _argument_label(label: str) -> str:
    return f"={label[2:-2]}" if label.startswith("[") else "" if label == "owner" else label

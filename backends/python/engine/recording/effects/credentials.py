"""Keeping credentials out of a recording.

One is left out of its effect's text. It is also declared as a secret, so that dbgtui masks it
wherever else it turns up, as in the program's own variables.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .. import layout
from ..options import is_secret
from ..probes import probes

_MASK = "[masked]"
_SIGNED = ("authorization", "proxy-authorization")
_COOKIES = ("cookie", "set-cookie")
_ALSO_SECRET = ("sig", "signature", "x-amz-signature", "code", "session", "sessionid", "jwt")
_SHORTEST, _SHORTEST_WORD, _SHORTEST_COOKIE = 6, 16, 16
_BODY_START = 2_000
_MOST_REMEMBERED = 10_000
_declared: set[str] = set()


def declare(secret: object) -> None:
    """A short value or a plain word is not declared, since masking it would hide other texts."""
    if type(secret) is not str or len(secret) < _SHORTEST or secret in _declared:
        return
    if secret.isalpha() and secret.islower() and len(secret) < _SHORTEST_WORD:
        return
    if len(_declared) >= _MOST_REMEMBERED:
        _declared.clear()
    _declared.add(secret)
    probes.log_text(layout.SECRET, secret.encode("utf-8", "surrogatepass"))


def _is_credential(name: str, value: str) -> bool:
    is_long = len(value) >= _SHORTEST_COOKIE
    return is_secret(name, value.ljust(_SHORTEST)) or (name.lower() in _ALSO_SECRET and is_long)


def decoded(text: Any) -> str:
    if issubclass(type(text), str):
        return str.__str__(text)
    return bytes(text[:_BODY_START]).decode(errors="replace") if type(text) is bytes else ""


def note_headers(headers: Iterable[tuple[Any, Any]]) -> None:
    for name, value in ((decoded(name).lower(), decoded(value)) for name, value in headers):
        if name in _SIGNED:
            declare(value.partition(" ")[2] or value)
        elif name in _COOKIES:
            pairs = value.split(";")[: None if name == "cookie" else 1]
            for cookie in (pair.partition("=")[2] for pair in pairs):
                declare(cookie if len(cookie) >= _SHORTEST_COOKIE else "")
        elif is_secret(name, value):
            declare(value)


def note_connection(*texts: object, **options: object) -> None:
    """Takes a database's URL, a string such as `host=db password=x`, or keywords."""
    for text in map(decoded, (*texts, options.get("dsn"), options.get("conninfo"))):
        without_credentials(text)
        for piece in text.split("password=")[1:]:
            declare(piece[1:].partition("'")[0] if piece[:1] == "'" else piece.partition(" ")[0])
    declare(options.get("password") or options.get("passwd"))


def without_credentials(url: str) -> str:
    address, mark, query = url.partition("?")
    scheme, slashes, rest = address.partition("://")
    host, slash, path = rest.partition("/")
    if "@" in host:
        user, _, host = host.rpartition("@")
        declare(user.partition(":")[2] or user)
        host = f"{_MASK}@{host}"
    return f"{scheme}{slashes}{host}{slash}{path}{mark}{_masked_form(query)}"


def _masked_form(form: str) -> str:
    pairs = form.split("&")
    for index, (name, _, value) in enumerate(pair.partition("=") for pair in pairs):
        if value and _is_credential(name, value):
            declare(value)
            pairs[index] = f"{name}={_MASK}"
    return "&".join(pairs)


def start_of_body(body: Any) -> str:
    """A stream gives nothing, since reading it would take its bytes from the program."""
    text = decoded(body)[:_BODY_START]
    if "\ufffd" in text[:-1] or "\0" in text:
        return f"<{len(body):,} bytes>"
    if '"' not in text:
        return text if " " in text else _masked_form(text)
    parts = text.split('"')
    for index, (name, between, value) in enumerate(zip(parts, parts[1:], parts[2:]), 2):
        if between.strip() == ":" and value and _is_credential(name, value):
            declare(value)
            parts[index] = _MASK
    return '"'.join(parts)

"""Keeping credentials out of a recording.

A credential is left out of its effect's text. It is also declared as a secret, so that dbgtui masks
it wherever else it turns up, as in the program's own variables.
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
_BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_NEVER_QUOTED = f"{_BASE64[:-2]}_.-~"
_MOST_REMEMBERED = 10_000
_declared: set[str] = set()


def declare(secret: object) -> None:
    """Declare a secret, unless it is short or a plain word, whose mask would hide other texts."""
    if type(secret) is not str or len(secret) < _SHORTEST or secret in _declared:
        return
    if secret.isalpha() and secret.islower() and len(secret) < _SHORTEST_WORD:
        return
    if len(_declared) >= _MOST_REMEMBERED:
        _declared.clear()
    _declared.add(secret)
    probes.log_text(layout.SECRET, secret.encode("utf-8", "surrogatepass"), layout.DECLARED)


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
            scheme, _, token = value.partition(" ")
            is_new = token not in _declared
            declare(token or value)
            if is_new and scheme.lower() == "basic":
                user, _, password = _from_base64(token).partition(":")
                _declare_password(password or user)  # Some services take a key as the user's name.
        elif name in _COOKIES:
            pairs = value.split(";")[: None if name == "cookie" else 1]
            for cookie in (pair.partition("=")[2] for pair in pairs):
                declare(cookie if len(cookie) >= _SHORTEST_COOKIE else "")
        elif name in ("location", "referer"):
            without_credentials(value)
        elif is_secret(name, value):
            declare(value)


def _from_base64(text: str) -> str:
    """Decode a password, which requests encodes as Latin-1 and other clients as UTF-8."""
    digits = [_BASE64.index(letter) for letter in text[:_BODY_START] if letter in _BASE64]
    bits = "".join(f"{digit:06b}" for digit in digits)
    data = bytes(int(bits[at : at + 8], 2) for at in range(0, len(bits) - 7, 8))
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def unquoted(text: str) -> str:
    first, *rest = text.encode("utf-8", "replace").split(b"%")
    try:
        data = first + b"".join(bytes([int(piece[:2], 16)]) + piece[2:] for piece in rest)
    except ValueError:
        return text
    return data.decode(errors="replace")


def _declare_password(password: str) -> None:
    """Declare a password, also as the program may have quoted it for a URL of SQLAlchemy's."""
    if password not in _declared:
        data = password.encode("utf-8", "replace")
        quoted = "".join(
            chr(byte) if chr(byte) in _NEVER_QUOTED else f"%{byte:02X}" for byte in data
        )
        for spelling in (password, quoted, quoted.replace("%20", "+"), quoted.replace("%2F", "/")):
            declare(spelling)


def _declare_quoted(text: str) -> None:
    """Declare a credential from a URL, also unquoted, as the program's own variable holds it."""
    for spelling in (text, unquoted(text), unquoted(text.replace("+", " "))):
        declare(spelling)


def note_connection(*texts: object, **options: object) -> None:
    """Declare the password in a database's URL, in keywords or in `host=db password=x`."""
    for text in map(decoded, (*texts, options.get("dsn"), options.get("conninfo"))):
        without_credentials(text)
        for piece in () if "://" in text else text.split("password")[1:]:
            _note_setting(piece)
    for name in ("password", "passwd", "sslpassword"):
        _declare_password(decoded(options.get(name)))


def _note_setting(rest: str) -> None:
    """Declare the value, quoted or not, that follows the word `password` in a libpq string."""
    before, _, value = rest.partition("=")
    if before.strip() or not value.strip():
        return
    start = len(rest) - len(value.lstrip())
    is_quoted = rest[start] == "'"
    end, letters = start + is_quoted, []
    while end < len(rest) and not (rest[end] == "'" if is_quoted else rest[end].isspace()):
        end += rest[end] == "\\"
        letters.append(rest[end : end + 1])
        end += 1
    _declare_password("".join(letters))
    declare(rest[start + is_quoted : end])
    if "".join(letters) not in _declared:  # A plain word can still be masked beside its name.
        declare(f"password{rest[: end + is_quoted]}")


def without_credentials(url: str) -> str:
    address, mark, query = url.partition("?")
    scheme, slashes, rest = address.partition("://")
    host, slash, path = rest.partition("/")
    if "@" in host:
        user, _, host = host.rpartition("@")
        name, _, password = user.partition(":")
        _declare_quoted(password or (name if scheme.startswith("http") else ""))
        host = f"{_MASK}@{host}"
    return f"{scheme}{slashes}{host}{slash}{path}{mark}{_masked_form(query)}"


def _masked_form(form: str) -> str:
    pairs = form.split("&")
    for index, (name, _, value) in enumerate(pair.partition("=") for pair in pairs):
        if value and _is_credential(name, value):
            _declare_quoted(value)
            pairs[index] = f"{name}={_MASK}"
    return "&".join(pairs)


def start_of_body(body: Any) -> str:
    """Return a body's start, masked. A stream gives nothing, since reading would use it up."""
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

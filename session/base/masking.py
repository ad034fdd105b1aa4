"""Hiding what looks like a credential. Masking prevents accidents, and stops no attacker."""

import re
from collections.abc import Collection, Iterator

MASK = "[masked]"
_TOKENS = re.compile(
    r"""(?<![A-Za-z0-9]) (?:
        (?P<kind> AKIA|ASIA )            [0-9A-Z]{16} \b
      | (?P<long> gh[pousr]_ | github_pat_ | glpat- | xox[abeprs]- | xapp- | npm_ | hf_ | pypi-AgE
                | [sr]k_(?:live|test)_ | whsec_ | AIza | ya29\. | SG\. | sk- )
                                         (?= [\w.-]*\d | [\w.-]*[A-Z] ) [\w-]{20,} (?:\.[\w-]{20,})?
      | (?P<jwt> eyJ )                   [\w-]{8,} \. eyJ [\w-]{8,} (?:\.[\w-]*)?
    )""",
    re.VERBOSE | re.ASCII,
)
_TOKEN_STARTS = (
    *("AKIA", "ASIA", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox"),
    *(
        "xapp-",
        "npm_",
        "hf_",
        "pypi-AgE",
        "sk_",
        "rk_",
        "whsec_",
        "AIza",
        "ya29.",
        "SG.",
        "sk-",
        "eyJ",
    ),
)
_URL_PASSWORD = re.compile(r"""(://[^\s/:@'"<>\xff]{0,200}:)[^\s/@'"<>\xff]{1,500}(?=@)""")
_KEY_START = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----")
_KEY_BODY = re.compile(r"(?:(?<=\\n)|(?<![\w\\+/]))[A-Za-z0-9+/]{16,}={0,2}")
_REACH = 600
_KEY_END = re.compile("-----END|\xff")
"""A key ends at its END line, or at the byte 0xff that ends each text in a recording."""
_HARDLY_SECRET = re.compile(r".{0,5}|[a-z]{0,15}")
_PIECE = re.compile(r"[A-Za-z0-9]{8,}")
_PLAIN_WORDS = re.compile(r"[A-Z]+|[A-Z]?[a-z]+(?:[A-Z][a-z]{2,})*")
_WORD = re.compile(r"[a-z/]+(?:[A-Z][a-z/]{2,})*")


def masked(text: str, secrets: Collection[str] = ()) -> str:
    """Hide the given secrets in a text, and whatever else looks like a credential.

    A secret that is short or a plain word stays, since masking it would hide names and code too.
    """
    for secret in sorted((secret for secret in secrets if secret in text), key=len, reverse=True):
        text = text if _HARDLY_SECRET.fullmatch(secret) else text.replace(secret, MASK)
    parts: list[str] = []
    end = 0
    for span in sorted(credentials_in(text) + pieces_in(text, secrets), key=lambda it: it.start):
        if span.start >= end:
            parts += text[end : span.start], MASK
        end = max(end, span.stop)
    return "".join([*parts, text[end:]])


def credentials_in(text: str) -> list[range]:
    """Return the span of each credential's secret part.

    Tokens are matched only where one of their fixed prefixes is found, which keeps the search
    quick.
    """
    found = []
    for start in _TOKEN_STARTS:
        for token in filter(None, (_TOKENS.match(text, at) for at in places_of(start, text))):
            found.append(range(max(map(token.end, ("kind", "long", "jwt"))), token.end()))
    found += [range(url.end(1), url.end()) for url in _URL_PASSWORD.finditer(text)]
    # A key may be cut short, or broken over numbered lines, so its body is sought piece by piece.
    for key in _KEY_START.finditer(text):
        end = _KEY_END.search(text, key.end())
        pieces = _KEY_BODY.finditer(text, key.end(), end.start() if end else len(text))
        found += [range(*piece.span()) for piece in pieces if not _WORD.fullmatch(piece[0])]
    return found


def pieces_in(text: str, secrets: Collection[str]) -> list[range]:
    """Return the span of each piece that a program has sliced or split from a secret.

    A plain word stays, since a secret such as a database's address has some that code has too.
    """
    whole = " ".join(secrets)
    runs = set(_PIECE.findall(text)) if _PIECE.search(whole) else ()
    pieces = (run for run in runs if run in whole and not _PLAIN_WORDS.fullmatch(run))
    return [range(at, at + len(piece)) for piece in pieces for at in places_of(piece, text)]


def places_of(part: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(part, at + 1)) >= 0:
        yield at


def safe_end(text: str, end: int) -> int:
    """Move a cut back so that it splits no credential, since half of one would escape masking."""
    start = max(0, end - _REACH)
    for pattern in (_TOKENS, _URL_PASSWORD):
        for match in pattern.finditer(text, start, end + _REACH):
            if match.start() < end <= match.end():
                end = match.start()
    return end

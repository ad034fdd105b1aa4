"""Hiding what looks like a credential. It prevents accidents, and is no barrier."""

import re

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
_URL_PASSWORD = re.compile(r"""(://[^\s/:@'"<>]{0,200}:)[^\s/@'"<>]{1,500}(?=@)""")
_KEY_START = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----")
_KEY_BODY = re.compile(r"(?:(?<=\\n)|(?<![\w\\+/]))[A-Za-z0-9+/]{16,}={0,2}")
_REACH = 600
_KEY_END = "-----END"


def masked(text: str) -> str:
    text = _TOKENS.sub(
        lambda match: f"{match['kind'] or match['long'] or match['jwt']}{MASK}", text
    )
    text = _URL_PASSWORD.sub(rf"\1{MASK}", text)
    # A key may be cut short, or broken over numbered lines, so its body is sought piece by piece.
    before, *keys = _KEY_START.split(text)
    for start, rest in zip(_KEY_START.findall(text), keys, strict=True):
        body, end, after = rest.partition(_KEY_END)
        before += start + _KEY_BODY.sub(_mask_unless_a_word, body) + end + after
    return before


def _mask_unless_a_word(match: re.Match[str]) -> str:
    return match[0] if re.fullmatch(r"[a-z/]+(?:[A-Z][a-z/]{2,})*", match[0]) else MASK


def safe_end(text: str, end: int) -> int:
    """Where to cut a text at `end` or before, since half a credential could not be told."""
    start = max(0, end - _REACH)
    for pattern in (_TOKENS, _URL_PASSWORD):
        for match in pattern.finditer(text, start, end + _REACH):
            if match.start() < end <= match.end():
                end = match.start()
    return end

"""Reading files that people wrote, in whatever encoding they saved them."""

import contextlib
import functools
import tokenize
from collections.abc import Sequence
from pathlib import Path

from dbgtui.session.base.errors import DebugError

_MAX_FILE_BYTES = 50_000_000
_PYTHON_SUFFIXES = (".py", ".pyw")


def read_source(path: Path, name: str = "") -> Sequence[str]:
    """Return a source file's lines. The same object is returned until the file changes.

    `name` is what an error calls the file.
    """
    name = name or str(path)
    try:
        status = path.stat()
        if status.st_size > _MAX_FILE_BYTES:
            raise DebugError(f"{name} is over 50 MB; open it in an editor.")
        return _read_lines(path, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise DebugError(
            f"{name} cannot be read ({error.strerror}); check that it is there."
        ) from None
    except (SyntaxError, UnicodeError, LookupError):
        raise DebugError(
            f"{name} is not text in an encoding that can be told; save it as UTF-8."
        ) from None


@functools.lru_cache(maxsize=32)
def _read_lines(path: Path, _modified: int, _size: int) -> tuple[str, ...]:
    if path.suffix in _PYTHON_SUFFIXES:
        with tokenize.open(path) as file:
            text = file.read()
    else:
        text = _plain_text(path)
    # splitlines() would also split at a form feed or U+2028, which compilers do not.
    return tuple(text.removesuffix("\n").split("\n"))


def _decode(data: bytes) -> str:
    # charset-normalizer takes some short UTF-8, such as `A='`, for UTF-16, so it is asked only
    # about the rest. UTF-16 without its mark may pass for UTF-8, but is full of NULs.
    with contextlib.suppress(UnicodeError):
        if b"\0" not in data:
            return data.decode("utf-8-sig")
    import charset_normalizer  # The import is slow, and most files do not need it.

    match = charset_normalizer.from_bytes(data).best()
    if match is None:
        raise UnicodeError
    return str(match)


def _plain_text(path: Path) -> str:
    return _decode(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    """Read a settings file or the like, with every line end turned into a newline."""
    if path.exists() and not path.is_file():
        raise DebugError(f"{path} is not a file; check the name.")
    try:
        return _plain_text(path)
    except OSError as error:
        raise DebugError(f"{path} cannot be read ({error.strerror}); check it.") from None
    except UnicodeError:
        raise DebugError(f"{path} is not text; save it as UTF-8.") from None

"""Stand-ins for our symbols on a console that lacks them, such as one in cp1252 or ASCII."""

import re
import sys
import unicodedata
from contextlib import suppress
from typing import TextIO

# One character for one, so that columns stay in line.
_STAND_INS = str.maketrans("─━│█×·−–—‘’“”←→↑↓≥≤≈…", "--|#x*---''\"\"<>^v><~~")  # noqa: RUF001


def shows_symbols(stream: TextIO | None) -> bool:
    try:
        "Þ─×…".encode(getattr(stream, "encoding", None) or "utf-8")
    except UnicodeEncodeError:
        return False
    return True


def printable(text: str, stream: TextIO | None = None, *, escape: bool = False) -> str:
    """The text as the stream, by default standard output, can show it.

    A character with no stand-in becomes `?`, or with `escape` its code.
    """
    stream = stream or sys.stdout
    if shows_symbols(stream):
        return text
    text = re.sub("Þ(?=[cf])", "P", text).translate(_STAND_INS).replace("±", "+/-")
    return re.sub(r"[^\0-\x7f]", lambda found: _nearest(found[0], stream.encoding, escape), text)


def _nearest(character: str, encoding: str, escape: bool) -> str:
    from rich.cells import cell_len

    with suppress(UnicodeEncodeError):
        return character.encode(encoding).decode(encoding)
    if escape:
        return character.encode("ascii", "backslashreplace").decode()
    bare = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
    return bare[: cell_len(character)].ljust(cell_len(character), "?")

"""Read users' text, and keep it as text in tables and on terminals, in ways that can be undone."""

import re
import unicodedata
from collections.abc import Iterable

from gmmcolor.errors import GmmcolorError

_UNDECODED = re.compile(r"[\udc80-\udcff]|\\(?=x(?:5c|[89a-f][0-9a-f]))")
_ESCAPED = re.compile(r"\\x(5c|[89a-f][0-9a-f])")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")


def decoded(data: bytes, path: str) -> str:
    import ftfy

    try:
        text, _ = ftfy.guess_bytes(data)
    except UnicodeDecodeError:  # marked as UTF-16, and cut short
        raise GmmcolorError(f"{path} is not whole text; save it again as CSV UTF-8") from None
    if text.startswith("ï»¿"):  # the mark of UTF-8, read as Windows-1252
        raise GmmcolorError(f"{path} mixes UTF-8 with another encoding; save it again as CSV UTF-8")
    if "\0" in text:
        raise GmmcolorError(f"{path} is not text; save it as CSV UTF-8")
    return text.removeprefix("\N{BYTE ORDER MARK}")


def escape_bytes(text: str) -> str:
    r"""Bytes that are not UTF-8 become `\xe9`; a backslash that would read as one, `\x5c`."""
    if text.isascii() and "\\" not in text:  # as nearly always, and ten times as fast to tell
        return text
    return _UNDECODED.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", text)


def unescape_bytes(text: str) -> str:
    return _ESCAPED.sub(lambda m: bytes.fromhex(m[1]).decode("ascii", "surrogateescape"), text)


def printable(text: str) -> str:
    """Text with nothing in it that a terminal would obey."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], escape_bytes(text))


def guard(text: str, is_path: bool = False) -> str:
    """Text that a spreadsheet will not run. A path stays a path to the same file."""
    return ("./" if is_path else "'") + text if _FORMULA.match(text) else text


def unguard(text: str, is_path: bool = False) -> str:
    bare = text.removeprefix("./" if is_path else "'")
    return bare if _FORMULA.match(bare) else text


def original_texts(cells: Iterable[str], is_path: bool = False) -> list[str]:
    """A table's cells, stripped, with `guard` and `escape_bytes` undone."""
    return [
        unescape_bytes(unguard(text, is_path)) if "\\" in text or text[:1] in ".'" else text
        for text in map(str.strip, cells)
    ]


def slug(text: str) -> str:
    """Letters, digits and hyphens only: safe as a folder's name or a CSS identifier."""
    return "-".join(re.findall(r"[^\W_]+", text.lower()))[:60]


def cluster_file_name(number: int, name: str) -> str:
    """Such as `00-dark-green`."""
    return f"{number:02}-{slug(name)}".rstrip("-")


class UniqueNames:
    """Hands out `a`, `a-2`, `a-3`, distinct even where a disk ignores letter case."""

    def __init__(self) -> None:
        self._last_number: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        key, name = self._key(wanted), wanted
        while self._key(name) in self._last_number:
            self._last_number[key] += 1
            name = f"{wanted}-{self._last_number[key]}"
        self._last_number[self._key(name)] = 1
        return name

    @staticmethod
    def _key(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()


def natural_order(name: str) -> tuple[list[int | str], str]:
    """A sort key that puts `2` before `10`."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name

"""Palettes as CSS variables and as GIMP palettes."""

from pathlib import PurePath
from typing import TextIO

from gmmcolor.files.table import Table
from gmmcolor.files.text import UniqueNames, printable, slug


class PaletteWriter:
    def __init__(self, stream: TextIO, form: str) -> None:
        self._stream, self._form, self._started = stream, form, False
        self._names, self._prefix = UniqueNames(), ""

    def write(self, table: Table) -> None:
        lines = [self._css(row) if self._form == "css" else self._gimp(row) for row in table]
        if not self._started:
            lines.insert(0, ":root {" if self._form == "css" else "GIMP Palette\nName: gmmcolor\n#")
        self._started = True
        self._stream.write("\n".join(lines) + "\n")
        self._stream.flush()

    def close(self) -> None:
        if self._form == "css" and self._started:
            self._stream.write("}\n")

    def _css(self, row: dict[str, object]) -> str:
        if row["rank"] == 1:
            self._prefix = self._names.claim(slug(PurePath(str(row["path"])).stem) or "image")
        comment = f"{row['name']}, {row['share']:.1%}"
        return f"  --{self._prefix}-{row['rank']}: {row['color']}; /* {comment} */"

    def _gimp(self, row: dict[str, object]) -> str:
        levels = " ".join(f"{level:3}" for level in bytes.fromhex(str(row["color"])[1:]))
        return f"{levels}\t{row['name']} ({printable(PurePath(str(row['path'])).name)})"

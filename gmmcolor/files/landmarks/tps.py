"""TPS, as tpsDig writes it. y counts up from the bottom, and SCALE does not move any point."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from gmmcolor.arrays import Floats
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.landmarks.marks import Marks, pairs_on_lines
from gmmcolor.files.text import printable, unescape_bytes


@dataclass
class _Record:
    declared: int
    points: list[tuple[int, str]] = field(default_factory=list)
    keys: dict[str, str] = field(default_factory=dict)


def read_tps(path: str, lines: list[str]) -> list[Marks]:
    """The LM points of each record. Those of CURVES and OUTLINES are not landmarks."""
    records: list[_Record] = []
    for number, line in enumerate(lines, 1):
        key, equals, value = (part.strip() for part in line.partition("="))
        key = key.upper()
        if key == "LM3":
            raise GmmcolorError(f"{path}: line {number}: LM3 points are 3-D, and photos are not")
        if key == "LM":
            if not (value.isdecimal() and len(value) < 10):
                raise GmmcolorError(f"{path}: line {number}: LM= needs a count, not {value!r}")
            records.append(_Record(int(value)))
        elif records and equals:
            records[-1].keys[key] = value
        elif records and key and not records[-1].keys.keys() & {"CURVES", "OUTLINES", "COMMENT"}:
            records[-1].points.append((number, line))
    return [
        Marks(
            path,
            unescape_bytes(record.keys.get("IMAGE") or record.keys.get("ID") or "") or None,
            pairs_on_lines(path, record.points),
            y_up=True,
            declared=record.declared,
        )
        for record in records
    ]


def tps_text(specimens: Iterable[tuple[str, Floats]]) -> str:
    """From each photo's path and points (L, 2), whose y counts up."""
    lines = []
    for number, (path, pairs) in enumerate(specimens):
        lines += [f"LM={len(pairs)}", *(f"{x:.2f} {y:.2f}" for x, y in pairs)]
        lines += [f"IMAGE={printable(path)}", f"ID={number}"]
    return "\n".join([*lines, ""])

"""Rows of results, held as columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np

from gmmcolor.arrays import Array

Column = list[Any] | Array


class Skipped(NamedTuple):
    path: str
    reason: str


@dataclass(kw_only=True, eq=False)
class Result:
    """What every public function also reports."""

    skipped: list[Skipped] = field(default_factory=list, repr=False)
    notes: list[str] = field(default_factory=list, repr=False)


@dataclass(eq=False, repr=False)
class Table(Result, Sequence[Any]):
    """A sequence of rows, each a dict. `table["name"]` is a whole column."""

    columns: dict[str, Column]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __getitem__(self, key: int | slice | str) -> Any:
        if isinstance(key, str):
            return self.columns[key]
        if isinstance(key, slice):
            return Table({name: column[key] for name, column in self.columns.items()})
        index = range(len(self))[key]
        return next(iter(self[index : index + 1]))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        rows = zip(*map(as_list, self.columns.values()), strict=True)
        return map(dict, map(partial(zip, self.columns), rows))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<Table of {len(self)} rows: {', '.join(self.columns)}>"

    @classmethod
    def of_rows(cls, header: Iterable[str], rows: Sequence[Sequence[Any]]) -> "Table":
        return cls({name: [row[index] for row in rows] for index, name in enumerate(header)})

    @classmethod
    def concatenate(cls, tables: Sequence["Table"]) -> "Table":
        names = tables[0].columns if tables else ()
        return cls({name: join_columns([table[name] for table in tables]) for name in names})


def as_list(column: Column) -> list[Any]:
    return column.tolist() if isinstance(column, np.ndarray) else column


def number_texts(numbers: Array) -> list[str]:
    """The digits of repr(), ten times as fast. NaN and infinity are left empty."""
    text = msgspec.json.encode(numbers.tolist()).decode().replace("null", "")
    return text[1:-1].split(",") if len(numbers) else []


def join_columns(parts: Sequence[Column]) -> Column:
    if len(parts) == 1:
        return parts[0]
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts)
    return list(chain.from_iterable(map(as_list, parts)))


def numbered_columns(prefix: str, rows: Array) -> dict[str, Column]:
    return {f"{prefix}_{index}": row for index, row in enumerate(rows)}

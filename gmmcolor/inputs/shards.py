"""Split a job's images into parts, and check that the parts come back whole."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from gmmcolor.errors import UsageError
from gmmcolor.files.feature_file import Header
from gmmcolor.images.archives import SEPARATOR
from gmmcolor.images.source import Source
from gmmcolor.runtime.run import Run

Shard = tuple[int, int]  # its number, from 0, and how many there are
MOST_LISTED = 10


def parse_shard(shard: str | Shard) -> Shard:
    text = "/".join(map(str, shard)) if isinstance(shard, tuple | list) else str(shard)
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or int(match[1]) >= int(match[2]):
        raise UsageError(f"--shard takes I/N with I from 0 to N-1, such as 0/8, not {text!r}")
    return int(match[1]), int(match[2])


class Split:
    """Picks one shard's images by their names and sizes, which no spelling of a path changes."""

    def __init__(self, shard: Shard) -> None:
        self.shard, self.count, self._sum = shard, 0, 0

    def own(self, sources: list[Source]) -> list[Source]:
        hashes = list(map(_hash, sources))
        self.count, self._sum = self.count + len(hashes), self._sum + sum(hashes)
        number, total = self.shard
        return [
            source for source, own in zip(sources, hashes, strict=True) if own % total == number
        ]

    @property
    def listing(self) -> str:
        """The same for every job that saw the same images, in any order."""
        return f"{self.count}-{self._sum % 2**64:016x}"


def are_disjoint(headers: list[Header]) -> bool:
    """Whether these are different shards of one split."""
    splits = {(header.listing, header.shard and header.shard[1]) for header in headers}
    shards = {header.shard for header in headers} - {None}
    return len(splits) == 1 and len(shards) == len(headers)


def report_gaps(run: Run, headers: Iterable[Header]) -> None:
    """A missing or repeated shard is reported like a skipped file, so that --strict fails."""
    splits: dict[tuple[str, int], Counter[int]] = defaultdict(Counter)
    for header in headers:
        if header.shard:
            splits[header.listing, header.shard[1]][header.shard[0]] += 1
    reason = "missing from the inputs"
    if len(splits) > 1:
        reason += ": the parts come from jobs that saw different images, or split them differently"
    for (_, total), counts in splits.items():
        for number in sorted(counts):
            if counts[number] > 1:
                run.skip(f"shard {number}/{total}", "repeated; its images count once")
        if missing := total - len(counts):
            first = sorted(set(range(min(total, len(counts) + MOST_LISTED))) - set(counts))
            listed = ", ".join(f"{number}/{total}" for number in first)
            if missing > len(first):
                listed += ", ..."
            run.skip(f"shard {listed}", reason)


def _hash(source: Source) -> int:
    name = os.path.basename(source.name).rpartition(SEPARATOR)[2]
    key = b"%s %d" % (os.fsencode(name), source.size)
    return int.from_bytes(hashlib.blake2b(key, digest_size=8).digest())

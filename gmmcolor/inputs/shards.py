"""Split a job's images into parts, and check that the parts come back whole."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable

from gmmcolor.errors import UsageError
from gmmcolor.runtime.run import Run

Shard = tuple[int, int]  # its number, from 0, and how many there are
MOST_LISTED = 10


def parse_shard(shard: str | Shard) -> Shard:
    text = "/".join(map(str, shard)) if isinstance(shard, tuple | list) else str(shard)
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or int(match[1]) >= int(match[2]):
        raise UsageError(f"--shard takes I/N with I from 0 to N-1, such as 0/8, not {text!r}")
    return int(match[1]), int(match[2])


def holds(shard: Shard, path: str) -> bool:
    digest = hashlib.blake2b(os.fsencode(path), digest_size=8).digest()
    return int.from_bytes(digest) % shard[1] == shard[0]


def are_disjoint(shards: list[Shard]) -> bool:
    return len({total for _, total in shards}) == 1 and len(set(shards)) == len(shards)


def report_gaps(run: Run, shards: Iterable[Shard]) -> None:
    """A missing or repeated shard is reported like a skipped file, so that --strict fails."""
    counts = Counter(shards)
    totals = sorted({total for _, total in counts})
    if len(totals) > 1:
        run.note(f"the parts come from different splits, into {totals} shards")
    for total in totals:
        present = sorted(number for number, own in counts if own == total)
        for number in present:
            if counts[number, total] > 1:
                run.skip(f"shard {number}/{total}", "repeated; its images count once")
        if missing := total - len(present):
            first = sorted(set(range(min(total, len(present) + MOST_LISTED))) - set(present))
            listed = ", ".join(f"{n}/{total}" for n in first)
            if missing > len(first):
                listed += ", ..."
            run.skip(f"shard {listed}", "missing from the inputs")

"""The rows of `tag` and `find`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np

from gmmcolor.arrays import slices
from gmmcolor.files.table import Table
from gmmcolor.inputs.queries import Scorer
from gmmcolor.models.matching import BasicColors, OwnColors
from gmmcolor.models.shares import IMAGES_AT_ONCE
from gmmcolor.runtime.batches import Batch

DIGITS = 4  # more than a sample of pixels can tell


def tag_rows(colors: BasicColors | OwnColors, batches: Iterable[Batch]) -> Iterator[Table]:
    names = np.array([*colors.names, None], object)
    for batch in _in_blocks(batches):
        shares = np.pad(colors.shares(batch.features), ((0, 0), (0, 1)))  # a list may have one name
        ranks = np.argsort(-shares, axis=1, kind="stable")[:, :2]
        share, second_share = np.take_along_axis(shares, ranks, 1).round(DIGITS).T
        yield Table(
            {
                "path": batch.names,
                "name": names[ranks[:, 0]],
                "share": share,
                "runner_up": names[np.where(second_share > 0, ranks[:, 1], -1)],
                "runner_up_share": second_share,
            }
        )


def best_matches(
    scorer: Scorer, batches: Iterable[Batch], count: int, is_example: Callable[[str], bool]
) -> Iterator[Table]:
    """One table, unless there was no image at all: the best first, and equals by path."""
    ranked: list[tuple[float, str]] = []
    for batch in _in_blocks(batches):
        ranked += zip((-scorer(batch.features)).tolist(), batch.names, strict=True)
    if not ranked:
        return
    ranked.sort()
    others = (row for row in ranked if not is_example(row[1]))
    best = list(islice(others, count))
    scores = np.array([float(f"{-negative:.{DIGITS}g}") for negative, _ in best])
    yield Table({"path": [path for _, path in best], "score": scores})


def _in_blocks(batches: Iterable[Batch]) -> Iterator[Batch]:
    """A feature file comes as one batch, however large."""
    for batch in batches:
        for part in slices(len(batch.names), IMAGES_AT_ONCE):
            yield Batch(batch.names[part], batch.features[part])

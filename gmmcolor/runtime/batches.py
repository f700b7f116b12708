"""Features of inputs that come together, and how images become them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gmmcolor.color.counts import COUNTS, merge
from gmmcolor.files.table import Column
from gmmcolor.images.picture import Picture
from gmmcolor.images.source import Source
from gmmcolor.kinds.base import Features, Kind
from gmmcolor.runtime.lookup import CacheLookup
from gmmcolor.runtime.pipeline import Images, each_image
from gmmcolor.runtime.run import Run
from gmmcolor.runtime.task import ImageTask


@dataclass(frozen=True)
class Batch:
    """The features of some inputs. Rows with no path are named by their numbers."""

    names: Column
    features: Features
    labels: Sequence[str | None] | None = None
    sources: list[Source] | None = None  # if they were read from images
    from_table: bool = False  # then the features are rows of numbers or of sRGB, for any kind


def image_batches(run: Run, images: Images, kind: Kind, merges: bool = False) -> Iterator[Batch]:
    """If it `merges`, the features are tables of colors, and a batch's first holds their sum."""
    lookup = None
    if kind.is_cached and run.options.cache and not images.in_memory:
        lookup = CacheLookup(kind.recipe, run.max_pixels)
        run.cleanup.callback(lookup.cache.close)
    task = ImageTask(
        partial(_extract, kind),
        kind.recipe,
        is_portable=not kind.per_pixel,
        prefers_array=kind.prefers_array,
        combine=_merged if merges else None,
    )
    dtype = kind.dtype
    for results in each_image(run, images, task, "reading", lookup):
        sources = [source for source, _ in results]
        names, labels = [s.name for s in sources], [s.label for s in sources]
        features = kind.stack([np.frombuffer(value, dtype) for _, value in results])
        yield Batch(names, features, labels, sources)


def join_features(parts: list[Features]) -> Features:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _extract(kind: Kind, source: Source, picture: Picture) -> bytes:
    """As bytes, which are quick to send and to cache."""
    return kind.extract(picture).astype(kind.dtype, copy=False).tobytes()


def _merged(tables: list[bytes]) -> list[bytes]:
    total = merge(np.frombuffer(table, COUNTS) for table in tables)
    return [total.tobytes() if row == 0 else b"" for row in range(len(tables))]

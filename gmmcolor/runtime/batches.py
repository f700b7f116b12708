"""Features of inputs that come together, and how images become them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gmmcolor.arrays import Array
from gmmcolor.files.table import Column
from gmmcolor.images.finding import Source
from gmmcolor.images.picture import Picture
from gmmcolor.kinds.base import Features, Kind
from gmmcolor.runtime.pipeline import CacheLookup, Images, ImageTask, each_image
from gmmcolor.runtime.run import Run


@dataclass(frozen=True)
class Batch:
    """The features of some inputs. Rows with no path are named by their numbers."""

    names: Column
    features: Features
    labels: Sequence[str | None] | None = None
    sources: list[Source] | None = None  # if they were read from images
    from_table: bool = False  # then the features are rows of numbers or of sRGB, for any kind


def image_batches(run: Run, images: Images, kind: Kind, merges: bool = False) -> Iterator[Batch]:
    lookup = None
    if kind.is_cached and run.options.cache:
        lookup = CacheLookup(kind, run.max_pixels)
        run.cleanup.callback(lookup.cache.close)
    task = ImageTask(partial(_extract, kind), kind.recipe, merges=merges)
    for results in each_image(run, images, task, "reading", lookup):
        sources = [source for source, _ in results]
        names, labels = [s.name for s in sources], [s.label for s in sources]
        yield Batch(names, kind.stack([value for _, value in results]), labels, sources)


def join_features(parts: list[Features]) -> Features:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _extract(kind: Kind, source: Source, picture: Picture) -> Array:
    return kind.extract(picture)

"""Features of inputs that come together, and how images become them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gmmcolor.arrays import Array
from gmmcolor.files.table import Column
from gmmcolor.images.features import extract
from gmmcolor.images.finding import Source
from gmmcolor.images.picture import Picture
from gmmcolor.models.model import Features
from gmmcolor.settings import Recipe
from gmmcolor.workflows.pipeline import Images, Job, Memory, each_image
from gmmcolor.workflows.run import Run


@dataclass(frozen=True)
class Batch:
    """A row or a color table for each input. Rows with no path are named by their numbers."""

    names: Column
    features: Features
    labels: Sequence[str | None] | None = None
    sources: list[Source] | None = None  # if they were read from images


def image_batches(
    run: Run, images: Images, recipe: Recipe, merges: bool = False
) -> Iterator[Batch]:
    memory = None
    if recipe.kind in ("mean", "shares") and run.options.get("cache", True):
        memory = Memory(recipe, run.max_pixels)
        run.cleanup.callback(memory.cache.close)
    job = Job(partial(_extract, recipe), recipe, merges=merges)
    for results in each_image(run, images, job, "reading", memory):
        sources, values = [source for source, _ in results], [value for _, value in results]
        names, labels = [s.name for s in sources], [s.label for s in sources]
        features: Features = values
        if recipe.kind in ("mean", "layout"):
            features = np.array(values) if recipe.kind == "mean" else np.concatenate(values)
        yield Batch(names, features, labels, sources)


def join_features(parts: list[Features]) -> Features:
    if isinstance(parts[0], list):
        return [table for part in parts for table in part]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _extract(recipe: Recipe, source: Source, picture: Picture) -> Array:
    return extract(recipe, picture)

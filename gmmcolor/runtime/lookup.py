"""Outcomes in the feature cache. Their values are bytes."""

import msgspec

from gmmcolor.files.cache import FeatureCache
from gmmcolor.images.reading import READER_VERSION
from gmmcolor.images.source import Source
from gmmcolor.runtime.task import Outcome
from gmmcolor.settings import VERSION, Recipe

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[bytes, tuple[str, ...]]).decode


class CacheLookup:
    def __init__(self, recipe: Recipe, max_pixels: int) -> None:
        self.cache = FeatureCache(f"{VERSION} {READER_VERSION} {recipe.extraction} {max_pixels}")

    def recall(self, sources: list[Source]) -> list[Outcome | None]:
        found = self.cache.get([source.stamp for source in sources])
        return [None if entry is None else Outcome(*_decode(entry)) for entry in found]

    def store(self, sources: list[Source], outcomes: list[Outcome]) -> None:
        self.cache.put(
            (source.stamp, _encode((outcome.value, outcome.notes)))
            for source, outcome in zip(sources, outcomes, strict=True)
            if source.stamp and not outcome.problem
        )

"""How often each position has each class, over images of one size."""

from collections.abc import Iterator, Sequence

import numpy as np

from gmmcolor.arrays import Bytes, Floats
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.text import cluster_file_name
from gmmcolor.images.writing import png_bytes


class ClassMaps:
    def __init__(self, names: Sequence[str]) -> None:
        self._names, self._first, self._images = names, "", 0
        self._counts = np.zeros((len(names), 0, 0), np.uint32)

    def add(self, path: str, labels: Bytes) -> None:
        if not self._images:
            self._first, self._counts = path, np.zeros((len(self._names), *labels.shape), np.uint32)
        if labels.shape != self._counts.shape[1:]:
            own, first = (f"{x.shape[-1]} x {x.shape[-2]}" for x in (labels, self._counts))
            raise GmmcolorError(
                f"--maps needs images of one size, but {path} is {own} and {self._first} is {first}"
            )
        self._images += 1
        for label, counts in enumerate(self._counts):
            counts += labels == label

    def frequencies(self) -> dict[str, Floats]:
        """Among the images that have any class at a position (H, W). NaN where none has."""
        totals = self._counts.sum(axis=0).astype(np.float32)
        totals[totals == 0] = np.nan
        shares = (counts.astype(np.float32) / totals for counts in self._counts)
        return dict(zip(self._names, shares, strict=True))

    def files(self) -> Iterator[tuple[str, bytes]]:
        """Each map as gray levels, to compute with; and all as one figure."""
        from gmmcolor.views.maps import map_figure

        maps = self.frequencies()
        for label, (name, shares) in enumerate(maps.items()):
            planes = np.dstack([np.nan_to_num(shares), ~np.isnan(shares)])
            levels = np.rint(255 * planes).astype(np.uint8)
            yield f"maps/{cluster_file_name(label, name)}.png", png_bytes(levels)
        yield "maps.png", map_figure(maps, self._images)

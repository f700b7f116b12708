"""The features of one call's inputs, in order, whatever form they came in."""

from collections.abc import Iterator
from dataclasses import replace

from gmmcolor.inputs.arguments import Arguments, InputArgument
from gmmcolor.inputs.choices import FeatureOptions, backdrops
from gmmcolor.inputs.shards import Split
from gmmcolor.inputs.stored import FeatureInputs
from gmmcolor.kinds.base import Kind
from gmmcolor.runtime.batches import Batch, image_batches
from gmmcolor.runtime.pipeline import Images
from gmmcolor.runtime.run import Run
from gmmcolor.settings import TableOptions, require


class Inputs:
    """Their `kind` is a model's, or else follows from the options and the inputs themselves."""

    def __init__(
        self, run: Run, given: InputArgument, wanted: Kind | FeatureOptions, tables: TableOptions
    ) -> None:
        self._run, self.arguments = run, Arguments(run, given, wanted, tables)
        if self.arguments.has_manifests and not self.arguments.stored:
            tables = replace(tables, label=None)  # it has labeled their images
        self._stored = FeatureInputs(run, self.arguments.stored, wanted, tables)
        self.has_tables = self._stored.has_tables
        if isinstance(wanted, FeatureOptions) and self.has_tables and not self.arguments.has_images:
            require(
                not backdrops(wanted.ignore) and not wanted.fast, "--ignore and --fast need images"
            )
            require(not wanted.white_balance, "--white-balance needs images")
        self.kind = self._stored.kind

    @property
    def has_color_tables(self) -> bool:
        """Whether each input holds many points: an image's pixels, and not a row of a table."""
        return self.kind.per_pixel and not self.has_tables

    def parts(self) -> Iterator[Images | Batch]:
        """Images still to be read, and stored features."""
        stored = self._stored.batches(self.arguments.has_images)
        for images in self.arguments.parts():
            if images:
                yield images
            elif len((batch := next(stored)).names):
                yield batch

    def shard_batches(self, split: Split) -> Iterator[Batch]:
        """Those of the images that belong to one shard."""
        groups, batch = self.arguments.images("--shard").groups, None
        for batch in image_batches(self._run, Images(map(split.own, groups)), self.kind):
            yield batch
        if batch is None and split.count:  # a shard may well be empty, or hold only bad files
            yield Batch([], self.kind.stack([]))

    def batches(self, merges: bool = False) -> Iterator[Batch]:
        for part in self.parts():
            if isinstance(part, Batch):
                yield part
            else:
                yield from image_batches(self._run, part, self.kind, merges)

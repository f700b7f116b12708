from dataclasses import dataclass
from typing import Unpack

import numpy as np
from PIL import Image

from gmmcolor.arrays import Bytes, Floats, Ints
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.staging import Output
from gmmcolor.files.table import Result, Table
from gmmcolor.files.table_writing import table_format
from gmmcolor.files.text import cluster_file_name
from gmmcolor.images.finding import Source
from gmmcolor.images.picture import Picture
from gmmcolor.images.writing import save_png
from gmmcolor.models.layout.geometry import pose_matrix, undo_pose
from gmmcolor.models.motion.translation import (
    find_shift,
    overlap,
    translate,
    working_image,
    working_scale,
)
from gmmcolor.settings import RunOptions
from gmmcolor.workflows.choices import ModelArgument, as_model
from gmmcolor.workflows.inputs import InputArgument, Inputs, image_batches
from gmmcolor.workflows.pipeline import BATCH_BYTES, Images, Job, each_image, with_output_stems
from gmmcolor.workflows.rows import batch_rows
from gmmcolor.workflows.run import PathName, Run, table_files

LEAST_MATCH = 0.3  # below this, full-size detail disagrees, and the thumbnail's shift stands


@dataclass(eq=False)
class Alignment(Result):
    assignments: Table  # as from `assign`, with dx and dy refined to whole full-size pixels
    images: list[Bytes]  # RGBA, one for each row; empty if they were written to `output`
    stacks: dict[int, Bytes]  # by cluster


def align(
    model: ModelArgument,
    inputs: InputArgument,
    *,
    output: PathName | None = None,
    format: str | None = None,
    **options: Unpack[RunOptions],
) -> Alignment:
    """Move each image onto its cluster, at full resolution, and average each cluster's images."""
    model, form = as_model(model), table_format(format)
    if model.recipe.kind != "layout":
        raise GmmcolorError("align needs a layout model; fit one with --features layout --shift 4")
    with Run(options) as run:
        run.require_local("align")
        given = Inputs(run, inputs)
        patterns = ["aligned/**/*.png", "stacks/*.png", *table_files(form, "assignments")]
        folder = run.output(output, "align", patterns)
        images = with_output_stems(given.images("align"))
        sources: list[Source] = []
        tables, components = [], []
        for batch in image_batches(run, images, model.recipe):
            sources += batch.sources or ()
            tables.append(batch_rows(model, batch))
            if model.classes is not None:
                components.append(model.mixture.predict(model.points(batch.features)))
        if not sources:
            raise run.nothing_read()
        rows = Table.concatenate(tables)
        # A class may have several components, and each has a position of its own.
        groups = np.concatenate(components) if components else rows["cluster"]
        aligner, stacks = _Aligner(run, rows, sources, model.recipe.size, folder), {}
        for group in np.unique(groups).tolist():
            stack = aligner.stack(np.flatnonzero(groups == group))
            if stack is not None:
                stacks[group] = stack
                if folder:
                    name = cluster_file_name(group, model.names[model.owners[group]])
                    save_png(folder.path(f"stacks/{name}.png"), stack)
        if folder:
            rows.columns["aligned"] = [f"aligned/{source.relative}.png" for source in sources]
            run.write_tables(folder, form, assignments=rows)
        kept = [image for _, image in sorted(aligner.kept.items())]
        return run.finish(Alignment(rows, kept, stacks))


class _Aligner:
    """Thumbnails place an image to within one of their pixels; its own detail does the rest."""

    def __init__(
        self, run: Run, rows: Table, sources: list[Source], side: int, folder: Output | None
    ) -> None:
        self._run, self._rows, self._side, self._folder = run, rows, side, folder
        self._sources = [source._replace(size=BATCH_BYTES // 2) for source in sources]
        self._row_of = {source.relative: row for row, source in enumerate(sources)}
        self._poses = (rows["turns"] + 4 * rows["flipped"]).tolist()
        self.kept: dict[int, Bytes] = {}

    def stack(self, members: Ints) -> Bytes | None:
        """Align these rows to the most typical of them, and return their mean at its size."""
        typical = self._sources[members[self._rows["log_density"][members].argmax()]]
        found = list(each_image(self._run, Images.of([typical]), Job(self._unposed), "aligning"))
        if not found:
            return None
        pixels, self._reference_shift = found[0][0][1]
        self._size = pixels.shape[1::-1]
        self._reference = working_image(pixels[..., :3])
        totals = np.zeros((*pixels.shape[:2], 4), np.float32)
        images = Images.of([self._sources[row] for row in members])
        for batch in each_image(self._run, images, Job(self._aligned), "aligning"):
            for _, layer in batch:
                opacity = layer[..., 3:].astype(np.float32)
                totals[..., :3] += layer[..., :3] * opacity
                totals[..., 3:] += opacity
        colors = np.rint(totals[..., :3] / np.maximum(totals[..., 3:], 1)).astype(np.uint8)
        covered = totals[..., 3] > 0
        return colors if covered.all() else np.dstack([colors, covered * np.uint8(255)])

    def _unposed(self, source: Source, picture: Picture) -> tuple[Bytes, Floats]:
        """RGBA pixels the cluster's way up, and their shift in that frame."""
        row = self._row_of[source.relative]
        pose, shift = self._poses[row], np.array([self._rows["dx"][row], self._rows["dy"][row]])
        pixels = np.ascontiguousarray(
            undo_pose(np.asarray(picture.upright().convert("RGBA")), pose)
        )
        return pixels, pose_matrix(pose).T @ shift

    def _aligned(self, source: Source, picture: Picture) -> Bytes:
        """Save or keep one aligned image, and return it at the stack's size."""
        row, (pixels, shift) = self._row_of[source.relative], self._unposed(source, picture)
        size = np.array(pixels.shape[1::-1])
        if size.max() > self._side:
            to_working = np.array(self._size) / size / working_scale(*self._size)
            origin = self._reference_shift * size / self._size
            gray = working_image(self._at_stack_size(pixels[..., :3]))
            within = 1.5 * max(gray.shape) / self._side
            found, match, _ = find_shift(
                gray, self._reference, (shift - origin) * to_working, within
            )
            shift = np.rint(origin) + found / to_working if match > LEAST_MATCH else shift
        shift = np.rint(shift)
        self._rows["dx"][row], self._rows["dy"][row] = pose_matrix(self._poses[row]) @ shift + 0.0
        moved, shown = translate(pixels, -shift), np.zeros(pixels.shape[:2], bool)
        shown[overlap(pixels.shape, shift)] = True
        moved[..., 3] *= shown
        if self._folder:
            save_png(self._folder.path(f"aligned/{source.relative}.png"), moved)
        else:
            self.kept[row] = moved
        return self._at_stack_size(moved)

    def _at_stack_size(self, pixels: Bytes) -> Bytes:
        if pixels.shape[1::-1] == self._size:
            return pixels
        return np.asarray(Image.fromarray(pixels).resize(self._size, Image.Resampling.BICUBIC))

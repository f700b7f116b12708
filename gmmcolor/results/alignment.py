"""Move images onto their clusters, at full resolution."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import Image

from gmmcolor.arrays import Bytes
from gmmcolor.em.moments import best_rows
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.staging import Output
from gmmcolor.files.table import Result, Table
from gmmcolor.files.text import cluster_file_name
from gmmcolor.images.picture import Picture, flatten
from gmmcolor.images.source import Source
from gmmcolor.images.stacking import Stack
from gmmcolor.images.writing import save_png
from gmmcolor.model import Model
from gmmcolor.models.layout.geometry import Geometry, as_shown, as_unposed, undo_pose
from gmmcolor.models.layout.mixture import LayoutMixture
from gmmcolor.models.motion.reference import Reference
from gmmcolor.models.similarity import Similarity
from gmmcolor.results.rows import scored_rows
from gmmcolor.runtime.batches import image_batches
from gmmcolor.runtime.pipeline import Images, each_image
from gmmcolor.runtime.run import Run
from gmmcolor.runtime.task import ImageTask

T = TypeVar("T")


@dataclass(eq=False)
class Alignment(Result):
    assignments: Table  # as from `assign`, with each image's place refined at full size
    images: list[Bytes]  # RGBA, one for each row; empty if they were written to `output`
    stacks: dict[int, Bytes]  # by cluster


def align_images(run: Run, model: Model, images: Images, folder: Output | None) -> Alignment:
    rows, groups = _place(run, model, images)
    assert isinstance(model.mixture, LayoutMixture)
    geometry = model.mixture.geometry
    kept, stacks, files = {}, {}, {}
    for component, members in sorted(groups.items()):
        stack = None
        for moved in _aligned(run, members, geometry, folder):
            row, place = moved.row, moved.place
            rows["dx"][row], rows["dy"][row] = place.shift.real + 0, place.shift.imag + 0  # no -0
            if geometry.warps:
                rows["angle"][row], rows["scale"][row] = place.angle + 0, place.scale
            files[row] = moved.file
            if moved.pixels is not None:
                kept[row] = moved.pixels
            if stack is None:
                stack = Stack(*moved.layer.shape[1::-1])
            stack.add(moved.layer)
        if stack is not None:
            stacks[component] = stack.mean()
    if folder:

        def save(component: int) -> None:
            name = cluster_file_name(component, model.names[model.owners[component]])
            save_png(folder.path(f"stacks/{name}.png"), stacks[component])

        list(run.map(save, list(stacks)))
        rows.columns["aligned"] = [files.get(row) for row in range(len(rows))]
    return Alignment(rows, [kept[row] for row in sorted(kept)], stacks)


class _Moved(NamedTuple):
    row: int
    place: Similarity
    layer: Bytes  # at the stack's size
    file: str | None = None
    pixels: Bytes | None = None  # if there is no file


class _Member(NamedTuple):
    """An image, and where its thumbnail says that it sits."""

    source: Source
    row: int
    log_density: float
    pose: int
    place: Similarity  # once the pose is undone

    def unposed(self, picture: Picture) -> Image.Image:
        image = picture.upright()
        return Image.fromarray(undo_pose(np.asarray(image), self.pose)) if self.pose else image


def _place(run: Run, model: Model, images: Images) -> tuple[Table, dict[int, list[_Member]]]:
    """The rows, and the images by component: each of a class's has a position of its own."""
    tables, groups, numbers = [], defaultdict(list), count()
    for batch in image_batches(run, images, model.kind):
        scores = model.mixture.evaluate(model.kind.points(batch.features))
        tables.append(scored_rows(model, batch, scores))
        components = best_rows(scores.log_joint).tolist()
        for source, row, component in zip(batch.sources or (), tables[-1], components, strict=True):
            pose = row["turns"] + 4 * row["flipped"]
            shift = complex(row["dx"], row["dy"])
            place = as_unposed(Similarity.of(row.get("angle", 0), row.get("scale", 1), shift), pose)
            groups[component].append(
                _Member(source, next(numbers), row["log_density"], pose, place)
            )
    if not tables:
        raise run.nothing_read()
    return Table.concatenate(tables), groups


def _aligned(
    run: Run, members: list[_Member], geometry: Geometry, folder: Output | None
) -> Iterator[_Moved]:
    """Move each image onto the most typical of them."""
    by_name = {member.source.relative: member for member in members}

    def each(chosen: list[_Member], work: Callable[[_Member, Picture], T]) -> Iterator[T]:
        task = ImageTask(
            lambda source, picture: work(by_name[source.relative], picture), batch_files=2
        )
        batches = each_image(run, Images.of([m.source for m in chosen]), task, "aligning")
        return (result for batch in batches for _, result in batch)

    typical = max(members, key=lambda member: member.log_density)
    read = list(each([typical], lambda own, picture: flatten(own.unposed(picture))))
    if not read:
        raise GmmcolorError(f"{typical.source.name} changed while it was being read")
    origin = typical.place if geometry.warps else _whole(typical.place)
    reference = Reference(read.pop(), origin, geometry.side, geometry.angle > 0, geometry.zoom > 1)

    def move(member: _Member, picture: Picture) -> _Moved:
        image = member.unposed(picture)
        across, down = np.divide(reference.size, image.size)
        if geometry.angle:
            across = down = min(reference.size) / min(image.size)
        resized = _resized(flatten(image), reference.size, across, down)
        place = reference.refine(resized, member.place.enlarged(across, down))
        place = place.enlarged(1 / across, 1 / down)
        if not geometry.warps:
            place = _whole(place)
        moved = _undone(image, place)
        fits = moved.size == reference.size
        layer = np.asarray(_resized(moved, reference.size, across, down))
        result = _Moved(member.row, as_shown(place, member.pose), layer)
        if folder is None:
            return result._replace(pixels=np.array(moved))
        file = f"aligned/{member.source.relative}.png"
        save_png(folder.path(file), layer if fits else np.asarray(moved))
        return result._replace(file=file)

    return each(members, move)


def _whole(place: Similarity) -> Similarity:
    return Similarity(shift=np.round(place.shift))


def _undone(image: Image.Image, place: Similarity) -> Image.Image:
    """RGBA. A move by whole pixels resamples nothing."""
    if place == _whole(place):
        moved = Image.new("RGBA", image.size)
        moved.paste(image, (-int(place.shift.real), -int(place.shift.imag)))
        return moved
    matrix = place.matrix(image.size[::-1], image.size[::-1])
    matrix[:, 2] += 0.5 - matrix[:, :2].sum(axis=1) / 2  # Pillow measures from pixels' corners
    return image.convert("RGBA").transform(
        image.size, Image.Transform.AFFINE, matrix.ravel().tolist(), Image.Resampling.BICUBIC
    )


def _resized(image: Image.Image, size: tuple[int, int], across: float, down: float) -> Image.Image:
    """Stretched by these factors, then cut or padded about its middle to this size."""
    if image.size == size:
        return image
    width, height = round(image.width * across), round(image.height * down)
    left, top = (width - size[0]) // 2, (height - size[1]) // 2
    stretched = image.resize((width, height), Image.Resampling.BICUBIC)
    return stretched.crop((left, top, left + size[0], top + size[1]))

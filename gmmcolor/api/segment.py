import os
from collections.abc import Iterable
from itertools import chain

from gmmcolor.errors import GmmcolorError
from gmmcolor.files.staging import Output
from gmmcolor.files.table import Table
from gmmcolor.files.table_writing import table_format
from gmmcolor.inputs.arguments import Arguments, InputArgument
from gmmcolor.inputs.choices import ModelArgument, as_model
from gmmcolor.inputs.units import parse_units
from gmmcolor.parameters import described
from gmmcolor.results.maps import ClassMaps
from gmmcolor.results.objects import ObjectMeter, class_numbers, parse_groups
from gmmcolor.results.segmentation import Segmentation, Segmenter
from gmmcolor.runtime.pipeline import each_image, with_output_stems
from gmmcolor.runtime.run import Run, table_files
from gmmcolor.runtime.task import ImageTask
from gmmcolor.settings import (
    DEFAULT_MAX_PIXELS,
    Listener,
    Names,
    PathName,
    RunOptions,
    pick,
    require,
    require_whole,
)


@described
def segment(
    model: ModelArgument,
    inputs: InputArgument,
    *,
    smooth: bool = False,
    min_area: int = 0,
    exclude: Names = None,
    objects: Names = None,
    split: bool = False,
    dpi: float | None = None,
    pixel_size: str | None = None,
    reference: str | None = None,
    white_balance: str | None = None,
    overlays: bool = False,
    maps: bool = False,
    output: PathName | None = None,
    format: str | None = None,
    scheduler: str | None = None,
    null: bool = False,
    cache: bool = True,
    force: bool = False,
    strict: bool = False,
    jobs: int | None = None,
    max_pixels: int = DEFAULT_MAX_PIXELS,
    listener: Listener | None = None,
) -> Segmentation:
    """Label every pixel; measure each class's area, and the `objects` of the named classes."""
    options, form = pick(RunOptions, locals()), table_format(format)
    name = model if isinstance(model, str | os.PathLike) else "this model"
    model = as_model(model)
    if not model.kind.per_pixel:
        raise GmmcolorError(
            f"{name} is a per-image or table model ({model.recipe.kind} features) and cannot "
            "label pixels; fit or train one with --features pixels"
        )
    require_whole("--min-area", min_area, 0)
    require(output is not None or not overlays, "overlays=True needs output=")
    excluded = class_numbers(model, exclude, "--exclude")
    require(len(excluded) < len(model.names), "--exclude leaves no class to measure")
    groups, units = parse_groups(model, objects), parse_units(dpi, pixel_size, reference)
    require(groups or not split, "--split parts objects; name their class with --objects")
    if units.reference:
        class_numbers(model, units.reference[0], "--reference")
    recipe = model.recipe
    if white_balance not in (None, recipe.white_balance):
        recipe = model.balanced_by(str(white_balance)).recipe
    meter = ObjectMeter(model, groups, split, min_area, bool(units))
    writes = output is not None
    work = Segmenter(
        model, meter, units, smooth, min_area, excluded, overlays, writes, maps or not writes
    )
    with Run(options) as run:
        given = Arguments(run, inputs)
        patterns = ["labels/**/*.png", *table_files(form, "areas", "objects")]
        if overlays:
            patterns.append("overlays/**/*.jpg")
        if maps:
            patterns += ["maps/*.png", "maps.png"]
        folder = run.output(output, "segment", patterns)
        images = with_output_stems(given.images("segment"))
        task = ImageTask(work, recipe, accepts_blank=True, is_portable=not work.returns_labels)
        labels, areas, found, tally = [], [], [], ClassMaps(model.names)
        for source, own in chain.from_iterable(each_image(run, images, task, "labeling")):
            areas.append(own.areas)
            found += own.objects
            for note in own.notes:
                run.note_file(source.name, note)
            if maps and own.labels is not None:
                tally.add(source.name, own.labels)
            if folder:
                _write(folder, own.files.items())
            elif own.labels is not None:
                labels.append(own.labels)
        if not areas:
            raise run.nothing_read()
        result = Segmentation(
            labels,
            Table.concatenate(areas),
            Table.concatenate(found) if groups else None,
            tally.frequencies() if maps else None,
        )
        if folder:
            if maps:
                _write(folder, tally.files())
            run.write_tables(folder, form, areas=result.areas, objects=result.objects)
        return run.finish(result)


def _write(folder: Output, files: Iterable[tuple[str, bytes]]) -> None:
    for name, content in files:
        folder.path(name).write_bytes(content)

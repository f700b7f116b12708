import os

from gmmcolor.errors import GmmcolorError
from gmmcolor.files.table_writing import table_format
from gmmcolor.inputs.arguments import Arguments, InputArgument
from gmmcolor.inputs.choices import ModelArgument, as_model
from gmmcolor.inputs.units import parse_units
from gmmcolor.parameters import described
from gmmcolor.results.objects import SPECK, ObjectMeter, class_names, class_number, parse_groups
from gmmcolor.results.segmentation import Segmentation, Segmenter, segment_images
from gmmcolor.runtime.pipeline import with_output_stems
from gmmcolor.runtime.run import Run, table_files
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
    min_area: int | None = None,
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
    require_whole("--min-area", 0 if min_area is None else min_area, 0)
    require(output is not None or not overlays, "overlays=True needs output=")
    excluded = sorted({class_number(model, own, "--exclude") for own in class_names(exclude)})
    require(len(excluded) < len(model.names), "--exclude leaves no class to measure")
    groups, units = parse_groups(model, objects), parse_units(dpi, pixel_size, reference)
    require(groups or not split, "--split parts objects; name their class with --objects")
    card = None
    if units.reference:
        card = class_number(model, units.reference[0], "--reference"), units.reference[1]
    if white_balance not in (None, model.recipe.white_balance):
        model = model.balanced_by(str(white_balance))
    segmenter = Segmenter(
        model,
        ObjectMeter(model, groups, split, SPECK if min_area is None else min_area, bool(units)),
        pixel_mm=units.pixel_mm or 0,
        reference=card,
        smooth=smooth,
        min_area=min_area or 0,
        excluded=excluded,
        overlays=overlays,
        makes_files=output is not None,
        returns_labels=maps or output is None,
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
        result = segment_images(run, images, segmenter, folder, maps)
        if folder:
            run.write_tables(folder, form, areas=result.areas, objects=result.objects)
        return run.finish(result)

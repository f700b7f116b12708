"""What `tag` and `find` are asked for: a list of names, a color or an example."""

import os
from collections.abc import Callable, Mapping
from functools import partial

from gmmcolor.arrays import Array, Floats
from gmmcolor.color.basic import NAMES
from gmmcolor.color.names import typical_colors
from gmmcolor.color.parsing import parse_color
from gmmcolor.errors import GmmcolorError, UsageError
from gmmcolor.files.swatch_file import read_swatches
from gmmcolor.inputs.arguments import Arguments, Input
from gmmcolor.inputs.choices import Color
from gmmcolor.kinds.base import Kind
from gmmcolor.models import matching
from gmmcolor.runtime.batches import image_batches
from gmmcolor.runtime.run import Run
from gmmcolor.settings import PathName, require

NamedColors = PathName | Mapping[str, Color]
Scorer = Callable[[Array], Floats]  # from tables of colors


def color_list(run: Run, given: NamedColors | None) -> matching.BasicColors | matching.OwnColors:
    if given is None:
        return matching.BasicColors()
    if isinstance(given, Mapping):
        require(given, "colors is empty")
        return matching.OwnColors([(str(name), _code(color)) for name, color in given.items()])
    require(isinstance(given, str | os.PathLike), "colors is a path, or a dict of names and colors")
    swatches = read_swatches(os.fspath(given))
    run.finder.protect(os.fspath(given))
    return matching.OwnColors(swatches)


def color_scorer(color: Color) -> Scorer:
    """A basic name stands for all its shades, as in `tag`; any other name, for a color."""
    name = " ".join(str(color).lower().replace("grey", "gray").replace("-", " ").split())
    if name in NAMES:
        return partial(matching.name_scores, name)
    return partial(matching.color_scores, typical_colors(name) or [_code(color)])


def example_scorer(run: Run, example: Input, kind: Kind) -> Scorer:
    """The run's finder then knows the example, and passes over it among the inputs."""
    is_path = isinstance(example, str | os.PathLike)
    require(not is_path or not os.path.isdir(str(example)), "--like takes one image, not a folder")
    require(not is_path or example != "-", "--like takes an image's path")
    images = Arguments(run, [example]).images("--like")
    batch = next(image_batches(run, images, kind), None)
    if batch is None:
        raise GmmcolorError("the image given to --like cannot be read")
    return partial(matching.likeness_scores, matching.signatures(batch.features)[0])


def _code(color: Color) -> str:
    code = parse_color(color if isinstance(color, str) else ",".join(map(str, color)))
    if code is None:
        raise UsageError(f"{color!r} is not a color; give #rrggbb, or a name such as red or navy")
    return code

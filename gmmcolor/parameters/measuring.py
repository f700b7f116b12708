"""Parameters of labels, and of `segment`."""

from gmmcolor.parameters.base import Parameter
from gmmcolor.settings import PRIORS, TABLE_FORMATS

PARAMETERS = {
    "masks": Parameter(
        "A folder of masks, with the images' relative paths and stems.", metavar="DIR"
    ),
    "classes": Parameter(
        "Each class's gray level, palette index or #rrggbb in the masks.",
        metavar="NAME=VALUE",
        flags=("--class",),
        repeats=True,
    ),
    "label": Parameter("The column of a table that holds the classes.", metavar="COLUMN"),
    "priors": Parameter(
        "The classes' priors.", PRIORS, "equal for swatches and scribbles, else data"
    ),
    "evaluate.format": Parameter("For programs.", TABLE_FORMATS, "text"),
    "objects": Parameter("List this class's objects.", metavar="NAME", repeats=True),
    "exclude": Parameter("Leave a class out of fractions.", metavar="NAME", repeats=True),
    "smooth": Parameter("Clean the labels, following the image's edges.", bool),
    "min_area": Parameter("Drop specks of fewer pixels.", int, metavar="PIXELS"),
    "overlays": Parameter("Also draw the labels over each image.", bool),
}

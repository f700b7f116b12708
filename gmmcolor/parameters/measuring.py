"""Parameters of labels, and of `segment`."""

from gmmcolor.parameters.base import Parameter
from gmmcolor.settings import PRIORS, TABLE_FORMATS

BY_BORDER = Parameter("Correct each image's color cast by its neutral backdrop.", metavar="border")

PARAMETERS = {
    "masks": Parameter(
        "A folder of masks or LabelMe files, named like their images; or a COCO file.",
        metavar="PATH",
    ),
    "classes": Parameter(
        "Each class's gray level, palette index, range of those or #rrggbb in the masks.",
        metavar="NAME=VALUE",
        flags=("--class",),
        repeats=True,
    ),
    "label": Parameter("The column of a table that holds the classes.", metavar="COLUMN"),
    "priors": Parameter(
        "The classes' priors.",
        PRIORS,
        "equal for scribbles and swatches, or fitted to each image; else data",
    ),
    "evaluate.format": Parameter("For programs.", TABLE_FORMATS, "text"),
    "objects": Parameter(
        "List the objects of this class or number; or of several, as in leaf=healthy+lesion.",
        metavar="NAME",
        repeats=True,
    ),
    "split": Parameter("Part objects that touch.", bool),
    "dpi": Parameter("Measure in millimeters, for scans of this resolution.", float),
    "pixel_size": Parameter(
        "Measure in millimeters, for pixels of this width, such as 0.1mm.", metavar="LENGTH"
    ),
    "reference": Parameter(
        "Measure in millimeters, by a class's largest object in each image, as in card=6cm2.",
        metavar="CLASS=AREA",
    ),
    "white_balance": Parameter(
        "Correct each image's color cast by this class, such as a gray card, or by its backdrop.",
        metavar="CLASS|border",
    ),
    "fit.white_balance": BY_BORDER,
    "features.white_balance": BY_BORDER,
    "maps": Parameter("For images of one size: map how often each position has each class.", bool),
    "exclude": Parameter("Leave a class out of fractions.", metavar="NAME", repeats=True),
    "smooth": Parameter("Clean the labels, following the image's edges.", bool),
    "min_area": Parameter(
        "Give regions of fewer pixels to the class around them; 0 lists every speck as an object.",
        int,
        "areas keep all, and objects have 9 or more",
        metavar="PIXELS",
    ),
    "overlays": Parameter("Also draw the labels over each image.", bool),
}

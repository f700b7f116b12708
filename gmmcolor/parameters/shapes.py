"""Parameters of the `shapes` functions."""

from gmmcolor.parameters.base import Parameter

METHODS = ("aam", "asm")
SIDES = ("left", "right")
WARPED_SIZE, LARGEST_WARPED_SIZE = 256, 2048

_MODEL = Parameter("What shapes.train returned, or the path of its model.")
_METHOD = Parameter("The appearance model, or the classic search along profiles.", METHODS, "aam")

PARAMETERS = {
    "landmarks": Parameter(
        "The marks: a TPS, CSV, XY text or PTS file, or a folder of them named as the photos are.",
        metavar="PATH",
    ),
    "y_axis": Parameter(
        "Which way y counts in the marks.", ("down", "up"), "up in TPS, down in other files"
    ),
    "side": Parameter(
        "Of a mirror-image pair, such as wings, the one on this side of the photo.",
        SIDES,
        "as marked",
    ),
    "tps": Parameter("Also write landmarks.tps.", bool),
    "place.model": _MODEL,
    "place.method": _METHOD,
    "place.overlays": Parameter(
        "Draw the landmarks on each photo, if there is an output folder.",
        bool,
        flags=("--overlays/--no-overlays",),
        flag_text="Draw the landmarks on each photo.  [default: overlays]",
    ),
    "warp.model": _MODEL,
    "warp.method": _METHOD,
    "warp.size": Parameter("The longer side of the warped images, in pixels.", int, WARPED_SIZE),
}

"""Parameters of `palette`, `tag`, `find`, `report` and `sort`."""

from gmmcolor.parameters.base import Parameter
from gmmcolor.parameters.shared import OUTPUT_FLAGS, ROWS_FILE
from gmmcolor.settings import PALETTE_FORMATS, PLOT_FORMATS, SORT_MODES, SPACES, TABLE_FORMATS

DEFAULT_FOUND = 20
PATH_ENDINGS = {"paths": "\n", "paths0": "\0"}

PARAMETERS = {
    "palette.k": Parameter(
        "Exactly this many colors per image.", int, "its distinct colors, up to 8", flags=("-k",)
    ),
    "palette.space": Parameter("The color space, with -k.", SPACES, "oklab"),
    "palette.output": ROWS_FILE,
    "palette.format": Parameter("The form of the rows.", (*TABLE_FORMATS, *PALETTE_FORMATS), "csv"),
    "colors": Parameter(
        "Your own named colors: a table with the columns name and color. In Python, a dict too.",
        default="the eleven basic names",
        metavar="FILE",
    ),
    "tag.output": ROWS_FILE,
    "color": Parameter("The color to look for: a name or #rrggbb.", metavar="COLOR"),
    "like": Parameter("Look for the colors of this image.", metavar="IMAGE"),
    "n": Parameter("How many images to give, at most.", int, DEFAULT_FOUND, flags=("-n",)),
    "find.format": Parameter(
        "The form of the rows. The command can also print bare paths: paths ends each with a "
        "newline, and paths0 with NUL, for xargs -0.",
        (*TABLE_FORMATS, *PATH_ENDINGS),
        "csv",
    ),
    "find.output": ROWS_FILE,
    "links": Parameter("Link each photo to its file. The page then holds their paths.", bool),
    "report.output": Parameter("The HTML file to write.", metavar="FILE", flags=OUTPUT_FLAGS),
    "plots": Parameter("Also save each plot in this folder.", metavar="DIR"),
    "plot_format": Parameter("The form of saved plots.", PLOT_FORMATS, "svg"),
    "into": Parameter("The folder to fill.", metavar="DIR"),
    "mode": Parameter("How photos get there.", SORT_MODES, "copy"),
    "dry_run": Parameter("Give the plan, and write nothing.", bool),
    "sort.force": Parameter("Add to folders that sort did not make.", bool),
}

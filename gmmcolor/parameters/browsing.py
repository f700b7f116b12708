"""Parameters of `palette`, `report` and `sort`."""

from gmmcolor.parameters.base import Parameter
from gmmcolor.parameters.shared import OUTPUT_FLAGS, ROWS_FILE
from gmmcolor.settings import PALETTE_FORMATS, PLOT_FORMATS, SORT_MODES, SPACES, TABLE_FORMATS

PARAMETERS = {
    "palette.k": Parameter("Colors per image.", int, 5, flags=("-k",)),
    "palette.space": Parameter("The color space.", SPACES, "oklab"),
    "palette.output": ROWS_FILE,
    "palette.format": Parameter("The form of the rows.", (*TABLE_FORMATS, *PALETTE_FORMATS), "csv"),
    "report.output": Parameter("The HTML file to write.", metavar="FILE", flags=OUTPUT_FLAGS),
    "plots": Parameter("Also save each plot in this folder.", metavar="DIR"),
    "plot_format": Parameter("The form of saved plots.", PLOT_FORMATS, "svg"),
    "into": Parameter("The folder to fill.", metavar="DIR"),
    "mode": Parameter("How photos get there.", SORT_MODES, "copy"),
    "dry_run": Parameter("Give the plan, and write nothing.", bool),
    "sort.force": Parameter("Add to folders that sort did not make.", bool),
}

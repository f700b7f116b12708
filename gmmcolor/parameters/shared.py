"""Parameters of inputs, outputs and the run itself."""

from gmmcolor.parameters.base import Parameter
from gmmcolor.settings import DECIMAL_MARKS, DEFAULT_MAX_PIXELS, TABLE_FORMATS

OUTPUT_FLAGS = ("-o", "--output")
ROWS_FILE = Parameter("The file to write the rows to.", metavar="FILE", flags=OUTPUT_FLAGS)

PARAMETERS = {
    "model": Parameter("A Model, what fit or train returned, or the path of a model."),
    "inputs": Parameter(
        "Folders, images, tables or feature files; or arrays, Pillow images or DataFrames."
    ),
    "output": Parameter("The folder to write.", metavar="DIR", flags=OUTPUT_FLAGS),
    "assign.output": ROWS_FILE,
    "features.output": Parameter(
        "The file to write: a table, or a .npz for any kind of features.",
        metavar="FILE",
        flags=OUTPUT_FLAGS,
    ),
    "format": Parameter("The form of tables.", TABLE_FORMATS, "csv"),
    "on_rows": Parameter(
        "A function that takes each batch of rows when it is ready. None is then kept."
    ),
    "columns": Parameter("Tables: the columns to use.", metavar="A,B,..."),
    "scale": Parameter("Tables: the value of white in color columns.", float),
    "decimal": Parameter("Tables: the decimal mark.", DECIMAL_MARKS),
    "shard": Parameter("Take only part I (from 0) of N.", metavar="I/N"),
    "scheduler": Parameter("Read images on this Dask cluster.", metavar="ADDRESS"),
    "null": Parameter("Paths on standard input (-) end with NUL.", bool, flags=("-0", "--null")),
    "cache": Parameter(
        "Use the feature cache.",
        bool,
        flags=("--no-cache",),
        flag_text="Neither read nor write the feature cache.",
    ),
    "force": Parameter("Replace files that are in the way.", bool),
    "strict": Parameter("Fail on a file that cannot be read.", bool),
    "jobs": Parameter("Threads.", int, "the CPUs that may be used", flags=("-j", "--jobs")),
    "max_pixels": Parameter("Refuse larger images.", int, DEFAULT_MAX_PIXELS),
    "listener": Parameter(
        "A Listener, to hear of notes, skipped files and progress as they happen."
    ),
    "clear": Parameter("Empty the cache.", bool),
}

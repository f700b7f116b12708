"""Heat maps of how often each position has each class."""

import io
import math
import warnings
from collections.abc import Mapping

from matplotlib.figure import Figure

from gmmcolor.arrays import Floats
from gmmcolor.files.text import printable

PANEL_INCHES = 3.5
FIGURE_INCHES = 16  # at most
DPI = 200


def map_figure(maps: Mapping[str, Floats], images: int) -> bytes:
    """A PNG with a panel for each class, on one scale."""
    height, width = next(iter(maps.values())).shape
    columns = len(maps) if len(maps) <= 3 else math.ceil(math.sqrt(len(maps)))
    rows, panel = math.ceil(len(maps) / columns), min(PANEL_INCHES, FIGURE_INCHES / columns)
    aspect = min(max(height / width, 0.5), 2)
    figure = Figure((columns * panel + 1, rows * (panel * aspect + 0.4)), layout="constrained")
    step = max(height, width) // int(2 * panel * DPI) + 1
    for index, (name, shares) in enumerate(maps.items(), 1):
        axes = figure.add_subplot(rows, columns, index)
        image = axes.imshow(shares[::step, ::step], cmap="viridis", vmin=0, vmax=1)
        axes.set_title(printable(name), parse_math=False)
        axes.set_axis_off()
    figure.colorbar(image, ax=figure.axes, label=f"share of images (n = {images:,})", shrink=0.8)
    stream = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
        figure.savefig(stream, format="png", dpi=DPI, metadata={"Software": None})
    return stream.getvalue()

"""How large a layout model may be. Its arrays grow with products of its sizes."""

from gmmcolor.models.layout.geometry import Geometry
from gmmcolor.settings import MAX_K, ClusterCounts, require

MAX_PLACES = 150_000  # on a canvas, times its poses: the size of each image's spectra
MAX_MODEL_NUMBERS = 12_000_000  # about what a model file can hold
MAX_PRODUCTS = 20_000_000  # of two factors, at each place of each canvas, if there are shifts
MAX_TEMPLATES = 12_000_000  # pixels of all canvases, at every angle and scale searched


def allowed_counts(geometry: Geometry, rank: int, counts: ClusterCounts) -> ClusterCounts:
    """Refuse a model that is too large. `auto` only stops short of one."""
    require(
        rank < min(geometry.dimensions, MAX_K + 1),
        f"--rank must be below the number of values in a row ({geometry.dimensions}), "
        f"at most {MAX_K}",
    )
    places = geometry.canvas_side**2
    require(
        places * len(geometry.poses) <= MAX_PLACES,
        f"the canvas's side squared, times the poses, can be at most {MAX_PLACES:,}; "
        "lower --size, --shift or --zoom",
    )
    most = MAX_MODEL_NUMBERS // ((2 + rank) * geometry.canvas_length)
    if geometry.warps:
        templates = len(geometry.angles_and_scales[0]) * geometry.searched.canvas_side**2
        most = min(most, MAX_TEMPLATES // templates)
    if geometry.shift or geometry.warps:
        most = min(most, MAX_PRODUCTS // ((1 + rank) ** 2 * places))
    require(
        counts.values[0 if counts.is_auto else -1] <= most,
        f"the limit at this size is {most:,} components; "
        "lower -k, --size, --shift, --zoom or --rank",
    )
    return ClusterCounts(counts.at_most(most), counts.is_auto)

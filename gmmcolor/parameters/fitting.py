"""Parameters of features, and of the models that `fit` and `train` make."""

from gmmcolor.kinds import DEFAULT_KIND, IMAGE_KINDS
from gmmcolor.parameters.base import Parameter
from gmmcolor.settings import COVARIANCES, DEFAULT_MAX_ITER, DEFAULT_PRIOR, NOISES, SPACES

PARAMETERS = {
    "k": Parameter("Clusters: 3, a range like 2-8, or auto.", str, "auto", "K", ("-k",)),
    "train.k": Parameter(
        "Components for each class: 3, a range like 2-8, or auto (up to 12).",
        str,
        "auto",
        "K",
        ("-k",),
    ),
    "features": Parameter(
        "An image's mean color, all its pixels, its shares of colors, or its thumbnail.",
        tuple(IMAGE_KINDS),
        DEFAULT_KIND,
    ),
    "space": Parameter("The color space. It has no effect on shares.", SPACES, "rgb"),
    "ignore": Parameter(
        "Leave out a backdrop: a color, or 'border' to learn it from each image's edge.",
        metavar="COLOR",
        repeats=True,
    ),
    "fast": Parameter("Decode large JPEGs at reduced size.", bool),
    "whole_frame": Parameter("Shares: weigh all positions alike, not the middle most.", bool),
    "size": Parameter("Layout: the thumbnail's side.", int, 32),
    "weights": Parameter("A weight for each row or image, which counts like that many repeats."),
    "init": Parameter("Start from a model, keeping its numbers and names.", metavar="MODEL"),
    "report": Parameter("Also write report.html.", bool),
    "covariance": Parameter("The covariances' shape.", COVARIANCES, "full"),
    "fit.covariance": Parameter(
        "The covariances' shape.", COVARIANCES, "full; set by the data for shares and plain tables"
    ),
    "equal_weights": Parameter("Hold every weight at 1/K.", bool),
    "starts": Parameter("Restarts.", int, "10; 4 for layout and low-rank models"),
    "seed": Parameter("The seed for random starts.", int, 0),
    "tol": Parameter(
        "Stop at this gain in the score, per point.", float, "1e-5; up to 1e-4 for the largest fits"
    ),
    "max_iter": Parameter("Stop after this many steps.", int, DEFAULT_MAX_ITER),
    "min_sd": Parameter(
        "The least standard deviation in any direction.", float, "set by the features"
    ),
    "prior": Parameter(
        "Pseudo-points that steady covariances; 0 is maximum likelihood.",
        float,
        f"{DEFAULT_PRIOR:g}",
    ),
    "rank": Parameter("Layout and tables: modes of variation per cluster.", int),
    "noise": Parameter("Layout and low-rank models: the noise's shape.", NOISES, "diagonal"),
    "shift": Parameter("Layout: the largest shift searched, in thumbnail pixels.", int),
    "flip": Parameter("Layout: match mirror images too.", bool),
    "rotate": Parameter("Layout: match quarter turns too.", bool),
    "angle": Parameter(
        "Layout: match any rotation up to this many degrees, either way; at most 180.",
        float,
        metavar="DEG",
    ),
    "zoom": Parameter("Layout: match any size from 1/F to F times.", float, metavar="F"),
}

"""Options, their defaults and their limits. Standard library only, so --help needs no NumPy."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TypedDict

from gmmcolor.errors import UsageError

VERSION = "0.1.0"

FEATURE_KINDS = ("mean", "pixels", "shares", "layout")
SPACES = ("rgb", "lab", "oklab")
COVARIANCES = ("full", "diag", "tied", "spherical")
NOISES = ("diagonal", "isotropic")
TABLE_FORMATS = ("csv", "json", "jsonl")
PALETTE_FORMATS = ("css", "gpl")
PLOT_FORMATS = ("svg", "png")
SORT_MODES = ("copy", "symlink", "hardlink")
PRIORS = ("data", "equal")

DEFAULT_OUTPUT = "gmmcolor-out"
DEFAULT_PRIOR = 3.0
DEFAULT_THUMBNAIL = 32
DEFAULT_MAX_PIXELS = 500_000_000
NO_CLASS = 255  # in a label image
MAX_K = 254  # so that a label, and the marks for none and unknown, fit a byte
MAX_COMPONENTS = 4096  # over all the classes of a classifier
MAX_COLUMNS = 512  # for whole covariance matrices; low-rank models have no such limit
MAX_THUMBNAIL = 256
MAX_STARTS = 1000


def require(condition: object, message: str) -> None:
    if not condition:
        raise UsageError(message)


def require_choice(option: str, value: object, choices: tuple[str, ...]) -> None:
    require(value in choices, f"{option} must be one of {', '.join(choices)}, not {value!r}")


def require_whole(option: str, value: object, least: int) -> None:
    fine = isinstance(value, Integral) and int(value) >= least
    require(fine, f"{option} must be a whole number of at least {least}, not {value!r}")


def names_in(value: str | Iterable[str] | None) -> tuple[str, ...]:
    """Names given as a list, or as one string with commas."""
    return tuple(
        value.split(",") if isinstance(value, str) else map(str, () if value is None else value)
    )


def listed(value: str | Iterable[str] | None) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value or ())


@dataclass(frozen=True)
class ClusterCounts:
    """The values that K may take. With `auto`, a search stops once it is past the best."""

    values: range
    is_auto: bool = False

    def at_most(self, limit: int) -> range:
        """The values up to `limit`, or `limit` itself if there is none."""
        start, step = min(self.values.start, limit), self.values.step
        return range(start, min(self.values.stop, limit + 1), step)


def cluster_counts(k: int | str | range) -> ClusterCounts:
    """The values of K that `3`, `"2-8"` or `"auto"` stand for."""
    if k == "auto":
        return ClusterCounts(range(1, MAX_K + 1), is_auto=True)
    if not isinstance(k, range):
        match = re.fullmatch(r"\s*(-?\d+)\s*(?:-\s*(\d+)\s*)?", str(k))
        if not match:
            raise UsageError(f"-k must be a number, a range such as 2-8, or auto, not {k!r}")
        k = range(int(match[1]), int(match[2] or match[1]) + 1)
    require(k and k.step > 0, "a range for -k goes from low to high, such as 2-8")
    require(k[0] >= 1, "-k must be at least 1")
    require(k[-1] <= MAX_K, f"-k can be at most {MAX_K}")
    return ClusterCounts(k)


@dataclass(frozen=True)
class Recipe:
    """How an input becomes points. Saved in the model, so that `assign` can repeat it."""

    kind: str  # one of FEATURE_KINDS, or "table" for plain numbers
    space: str = "rgb"
    ignore: tuple[str, ...] = ()  # each "#rrggbb" or "border"
    fast: bool = False
    size: int = 0  # side of a layout thumbnail
    columns: tuple[str, ...] = ()  # of a plain table

    def __post_init__(self) -> None:
        if self.kind != "table":
            require_choice("--features", self.kind, FEATURE_KINDS)
        require_choice("--space", self.space, SPACES)
        for backdrop in self.ignore:
            require(re.fullmatch("border|#[0-9a-f]{6}", backdrop), f"cannot ignore {backdrop!r}")
        require(
            not (self.fast and self.kind == "pixels"),
            "--fast is for per-image features; --features pixels uses every pixel",
        )
        require(
            self.space == "rgb" or self.kind not in ("layout", "table"),
            "--space needs colors: it does not go with layout features or a plain table",
        )
        if self.kind == "layout":
            require(2 <= self.size <= MAX_THUMBNAIL, f"--size must be from 2 to {MAX_THUMBNAIL}")
            require(not self.ignore, "--ignore does not go with layout, which needs every position")
        else:
            require(not self.size, "--size needs --features layout")

    @property
    def extraction(self) -> "Recipe":
        """The part that reading an image depends on: features are kept as sRGB."""
        return replace(self, space="rgb")


@dataclass(frozen=True)
class ModelOptions:
    """The shape of a model and how hard to look for the best one."""

    covariance: str | None = None  # None: full, or whatever a low-rank model implies
    equal_weights: bool = False
    starts: int | None = None  # None: the model's own default
    seed: int = 0
    tol: float | None = None
    max_iter: int = 500
    min_sd: float | None = None  # None: set from the features
    prior: float = DEFAULT_PRIOR
    rank: int = 0
    noise: str | None = None
    shift: int = 0
    flip: bool = False
    rotate: bool = False
    ridge: float = 0.0  # added to each variance, as scikit-learn's reg_covar is

    def __post_init__(self) -> None:
        require_choice("--noise", self.noise or "diagonal", NOISES)
        if self.starts is not None:
            require_whole("--starts", self.starts, 1)
            require(self.starts <= MAX_STARTS, f"--starts can be at most {MAX_STARTS:,}")
        require_whole("--max-iter", self.max_iter, 1)
        for name in ("seed", "rank", "shift"):
            require_whole(f"--{name}", getattr(self, name), 0)
        for name, value in (("tol", self.tol), ("min-sd", self.min_sd), ("prior", self.prior)):
            require(0 <= (value or 0) <= 1e40, f"--{name} must be from 0 to 1e40, not {value}")


class Listener:
    """Hears what happens during a run. This one stays silent; subclass it to show things."""

    def note(self, text: str) -> None:
        """Something that the user should know."""

    def skipped(self, path: str, reason: str) -> None:
        """An input was left out."""

    def progress(self, task: str, done: int, total: int | None) -> None:
        """`done` steps of `task` are finished, out of `total` if that is known."""


class RunOptions(TypedDict, total=False):
    """Keywords that every public function takes. They are the command-line options' names."""

    jobs: int | None
    strict: bool
    force: bool
    cache: bool
    max_pixels: int
    scheduler: str | None
    null: bool
    columns: str | list[str] | tuple[str, ...] | None
    scale: float | None
    decimal: str | None
    listener: Listener


class FeatureOptions(RunOptions, total=False):
    """Keywords that say what to take from each image."""

    features: str | None
    ignore: str | list[str] | tuple[str, ...] | None
    fast: bool
    size: int | None


class FitOptions(FeatureOptions, total=False):
    """Keywords of `fit` and `train`: the color space, and the fields of ModelOptions."""

    space: str | None
    covariance: str | None
    equal_weights: bool
    starts: int | None
    seed: int
    tol: float | None
    max_iter: int
    min_sd: float | None
    prior: float
    rank: int
    noise: str | None
    shift: int
    flip: bool
    rotate: bool

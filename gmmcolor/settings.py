"""Options, their defaults and their limits. Standard library only, so --help needs no NumPy."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, TypeVar

from gmmcolor.errors import UsageError

VERSION = "0.2.0"

PathName = str | os.PathLike[str]
Names = str | Iterable[str] | None
T = TypeVar("T")

SPACES = ("rgb", "lab", "oklab")
COVARIANCES = ("full", "diag", "tied", "spherical")
NOISES = ("diagonal", "isotropic")
TABLE_FORMATS = ("csv", "json", "jsonl")
PALETTE_FORMATS = ("css", "gpl")
PLOT_FORMATS = ("svg", "png")
SORT_MODES = ("copy", "symlink", "hardlink")
PRIORS = ("data", "equal")
DECIMAL_MARKS = ("point", "comma")

DEFAULT_OUTPUT = "gmmcolor-out"
DEFAULT_PRIOR = 3.0
DEFAULT_MAX_ITER = 500
DEFAULT_MAX_PIXELS = 500_000_000
NO_CLASS = 255  # in a label image
UNKNOWN = 254  # there too: a color that is far from every class
MAX_K = 254  # so that a label, and the marks for none and unknown, fit a byte
MAX_COMPONENTS = 4096  # over all the classes of a classifier
MAX_COLUMNS = 512  # for whole covariance matrices; low-rank models have no such limit
MAX_STARTS = 1000
MAX_ZOOM = 4


def require(condition: object, message: str) -> None:
    if not condition:
        raise UsageError(message)


def require_choice(option: str, value: object, choices: tuple[str, ...]) -> None:
    require(value in choices, f"{option} must be one of {', '.join(choices)}, not {value!r}")


def require_whole(option: str, value: object, least: int) -> None:
    fine = isinstance(value, Integral) and int(value) >= least
    require(fine, f"{option} must be a whole number of at least {least}, not {value!r}")


def names_in(value: Names) -> tuple[str, ...]:
    """Names given as a list, or as one string with commas."""
    return tuple(
        value.split(",") if isinstance(value, str) else map(str, () if value is None else value)
    )


def listed(value: Names) -> tuple[str, ...]:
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

    kind: str  # its name in `kinds`
    space: str = "rgb"
    ignore: tuple[str, ...] = ()  # each "#rrggbb" or "border"
    fast: bool = False
    size: int = 0  # side of a layout thumbnail
    columns: tuple[str, ...] = ()  # of a plain table
    focus: str = ""  # of shares: "center" or "frame". With none, every pixel counts, at 16 levels
    white_balance: str = ""  # "border", or the class of a card
    class_colors: tuple[str, ...] = ()  # what white balance aims at, the card's first; else gray

    def __post_init__(self) -> None:
        require_choice("--space", self.space, SPACES)
        require(self.focus in ("", "center", "frame"), f"cannot focus on {self.focus!r}")
        for backdrop in self.ignore:
            require(re.fullmatch("border|#[0-9a-f]{6}", backdrop), f"cannot ignore {backdrop!r}")
        for color in self.class_colors:
            require(re.fullmatch("#[0-9a-f]{6}", color), "class_colors must be #rrggbb")
        require(
            self.class_colors or self.white_balance in ("", "border"),
            f"--white-balance takes border here, not {self.white_balance!r}; "
            "a class needs a classifier of pixels",
        )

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
    max_iter: int = DEFAULT_MAX_ITER
    min_sd: float | None = None  # None: set from the features
    prior: float = DEFAULT_PRIOR
    rank: int = 0
    noise: str | None = None
    shift: int = 0
    flip: bool = False
    rotate: bool = False
    angle: float = 0.0
    zoom: float = 1.0
    ridge: float = 0.0  # added to each variance, as scikit-learn's reg_covar is

    def __post_init__(self) -> None:
        for flag in ("equal_weights", "flip", "rotate"):  # a model file holds true, never 1
            object.__setattr__(self, flag, bool(getattr(self, flag)))
        for name, least, most in (("angle", 0, 180), ("zoom", 1, MAX_ZOOM)):
            value = getattr(self, name)
            fine = isinstance(value, Real) and least <= float(value) <= most
            require(fine, f"--{name} must be from {least} to {most}, not {value!r}")
            object.__setattr__(self, name, float(value))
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


@dataclass(frozen=True)
class RunOptions:
    """How a call runs. They change no result."""

    jobs: int | None = None
    strict: bool = False
    force: bool = False
    cache: bool = True
    max_pixels: int = DEFAULT_MAX_PIXELS
    null: bool = False
    scheduler: str | None = None
    listener: Listener = field(default_factory=Listener)

    def __post_init__(self) -> None:
        if self.jobs is not None:
            require_whole("--jobs", self.jobs, 1)
        require_whole("--max-pixels", self.max_pixels, 1)


@dataclass(frozen=True)
class TableOptions:
    """How to read the tables among the inputs."""

    columns: Names = None
    scale: float | None = None
    decimal: str | None = None
    label: str | None = None

    def __post_init__(self) -> None:
        require_choice("--decimal", self.decimal or "point", DECIMAL_MARKS)
        require(self.scale is None or self.scale > 0, "--scale must be above 0")


def pick(options: type[T], arguments: Mapping[str, Any]) -> T:
    """One group of options, from all of a call's arguments. None stands for a default."""
    names = (each.name for each in fields(options))  # type: ignore[arg-type]
    return options(**{name: arguments[name] for name in names if arguments.get(name) is not None})


def changed_options(options: Any) -> set[str]:
    """The names of those that differ from their defaults."""
    return {each.name for each in fields(options) if getattr(options, each.name) != each.default}

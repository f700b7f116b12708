"""The report's plots. The only module that imports matplotlib."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from gmmcolor.arrays import Floats
from gmmcolor.em.points import Points
from gmmcolor.files.text import printable, slug
from gmmcolor.model import Model
from gmmcolor.models.density import FitSummary
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.models.layout.mixture import LayoutMixture

# In the page, these become CSS variables, so the plots follow its light or dark theme.
INK, SOFT, PANEL, ACCENT = "#1d1f23", "#6a6f78", "#f1f0ec", "#2f6fde"
_THEME = {INK: "var(--ink)", SOFT: "var(--soft)", PANEL: "var(--panel)", ACCENT: "var(--accent)"}
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "gmmcolor",
    "text.parse_math": False,
    "font.size": 9,
    "text.color": INK,
    "axes.facecolor": PANEL,
    "axes.labelcolor": INK,
    "axes.linewidth": 0,
    "figure.facecolor": "none",
    **{f"{axis}tick.color": SOFT for axis in "xy"},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
}
PAIRED_AXES = 4
HISTOGRAM_AXES = 6
GRID = 160
ELLIPSE_SDS = 2


@dataclass(frozen=True)
class Cloud:
    """The data, and a sample of it in its own colors."""

    points: Points
    dots: Floats  # (n, D)
    dot_colors: Floats  # (n, 3), sRGB
    axes: tuple[str, ...]
    order: list[int]  # of the axes; only the first few are plotted


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    figure: Figure

    def image(self, form: str) -> bytes:
        """SVG or PNG, on white, for use outside the page."""
        return self._render(form, dpi=300, facecolor="white")

    def inline_svg(self) -> str:
        text = self._render("svg", dpi=170).decode()
        text = text[text.index("<svg") :]
        for color, variable in _THEME.items():
            text = text.replace(f": {color}", f": {variable}")
        return text

    def _render(self, form: str, **options: Any) -> bytes:
        buffer = io.BytesIO()
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type")) if form == "svg" else None
        with _styled():
            self.figure.savefig(buffer, format=form, metadata=blank, **options)
        return buffer.getvalue()


def pair_plots(model: Model, cloud: Cloud) -> list[Plot]:
    plots = []
    for pair in combinations(cloud.order[:PAIRED_AXES], 2):
        x, y = (cloud.axes[axis] for axis in pair)
        draw = partial(_draw_pair, model, cloud, list(pair))
        plots.append(_plot(f"pair-{pair[0]}{pair[1]}-{slug(f'{x} {y}')}", x, y, 3.3, draw))
    return plots


def histogram_plots(model: Model, cloud: Cloud) -> list[Plot]:
    plots = []
    for axis in cloud.order[:HISTOGRAM_AXES]:
        x, draw = cloud.axes[axis], partial(_draw_histogram, model, cloud, axis)
        plots.append(_plot(f"histogram-{axis}-{slug(x)}", x, "density", 2.3, draw))
    return plots


def fit_plots(summary: FitSummary) -> list[Plot]:
    plots = []
    if summary.trace:
        plots.append(
            _plot("trace", "EM step", "score per point", 2.3, partial(_draw_trace, summary))
        )
    if summary.selection:
        draw = partial(_draw_selection, summary)
        plots.append(_plot("selection", "K", "BIC above the lowest", 2.3, draw))
    return plots


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own fonts
        yield


def _plot(name: str, x: str, y: str, height: float, draw: Callable[[Axes], None]) -> Plot:
    with _styled():
        figure = Figure((3.6, height))
        axes = figure.add_axes((0.21, 0.45 / height, 0.77, 1 - 0.55 / height))
        axes.set(xlabel=printable(x), ylabel=printable(y))
        axes.locator_params(nbins=5)
        draw(axes)
    return Plot(name, f"{printable(y)} against {printable(x)}", figure)


def _marginal(model: Model, axes: list[int]) -> Mixture:
    mixture = model.mixture
    covariances: Floats
    if isinstance(mixture, LayoutMixture):
        factors = mixture.factors[:, :, axes]
        covariances = factors.mT @ factors + mixture.variances[:, axes, None] * np.eye(len(axes))
    else:
        assert isinstance(mixture, Mixture)
        covariances = mixture.covariances[:, axes][:, :, axes]
    return Mixture(mixture.weights, mixture.means[:, axes], covariances)


def _extent(values: Floats, mixture: Mixture, axis: int) -> tuple[float, float]:
    reach = ELLIPSE_SDS * np.sqrt(mixture.covariances[:, axis, axis])
    ends = np.concatenate([values, *(mixture.means[:, axis] + side * reach for side in (-1, 1))])
    margin = max(0.04 * np.ptp(ends), 1e-9 * np.abs(ends).max())  # a constant has a width too
    return ends.min() - margin, ends.max() + margin


def _outlined(color: str) -> dict[str, Any]:
    """A cluster's color may be the page's own, so its lines have a thin edge of ink."""
    return {
        "color": color,
        "linewidth": 1.5,
        "path_effects": [withStroke(linewidth=2.3, foreground=INK)],
    }


def _draw_pair(model: Model, cloud: Cloud, pair: list[int], axes: Axes) -> None:
    mixture, (x, y) = _marginal(model, pair), cloud.dots[:, pair].T
    size = float(np.clip(5000 / len(x), 4, 26))
    edge = (0.5, 0.5, 0.5, 0.5)
    axes.scatter(x, y, size, cloud.dot_colors, edgecolors=edge, linewidths=0.2, rasterized=True)
    limits = [_extent(values, mixture, axis) for axis, values in enumerate((x, y))]
    grid = np.meshgrid(*(np.linspace(*ends, GRID) for ends in limits))
    log_joint = mixture.log_joint(np.column_stack([plane.ravel() for plane in grid]))
    scores = np.array(
        [np.logaddexp.reduce(log_joint[model.owners == k]) for k in range(len(model.names))]
    ).reshape(-1, GRID, GRID)
    winners, ranked = scores.argmax(axis=0), np.sort(scores, axis=0)
    for k in np.unique(winners)[1:]:
        lead = scores[k] - np.where(winners == k, ranked[-2], ranked[-1])
        axes.contour(*grid, lead, [0], colors=SOFT, linewidths=0.7)
    if model.classes is None:
        turn = np.linspace(0, 2 * np.pi, 80)
        circle = ELLIPSE_SDS * np.array([np.cos(turn), np.sin(turn)])
        rims = mixture.means[:, :, None] + np.linalg.cholesky(mixture.covariances) @ circle
        for k, (rim, color) in enumerate(zip(rims, model.colors, strict=True)):
            axes.plot(*rim, **_outlined(color))
            badge = {"boxstyle": "circle,pad=0.2", "fc": PANEL, "ec": color, "lw": 1.2}
            x, y = rim[:, (rim[1] - rim[0]).argmax()]
            axes.text(x, y, str(k), ha="center", va="center", size=7, bbox=badge)
    else:
        for own, color in zip(scores, model.colors, strict=True):
            style = _outlined(color)
            lines = axes.contour(*grid, own, _levels(own), colors=color, linestyles="solid")
            lines.set(linewidth=style["linewidth"], path_effects=style["path_effects"])
    axes.set(xlim=limits[0], ylim=limits[1])


def _levels(log_density: Floats) -> Floats:
    """The contours that hold 90% and 50% of a density on a grid."""
    ordered = np.sort(log_density.ravel())
    mass = np.exp(ordered - ordered[-1]).cumsum()
    return np.unique(ordered[mass.searchsorted(mass[-1] * np.array([0.1, 0.5]))] - 1e-9)


def _draw_histogram(model: Model, cloud: Cloud, axis: int, axes: Axes) -> None:
    mixture, values = _marginal(model, [axis]), cloud.points.columns[axis]
    low, high = _extent(values[[values.argmin(), values.argmax()]], mixture, 0)
    width = (high - low) / np.clip(3 * np.sqrt(cloud.points.total), 12, 56)
    # Rounded data, such as 8-bit levels, look like a comb unless each bin holds as many levels.
    step = np.diff(np.unique(cloud.dots[:, axis])).min(initial=4 * width)
    width = max(round(width / step), 1) * step if step > width / 1000 else width
    start = values.min() - min(step, width) / 2
    edges = start + width * np.arange((values.max() - start) // width + 2)
    heights, _ = np.histogram(values, edges, density=True, weights=cloud.points.weights)
    axes.stairs(heights, edges, fill=True, color=SOFT, alpha=0.4, linewidth=0)
    x = np.union1d(np.linspace(low, high, 300), mixture.means[:, 0])
    curves = np.exp(mixture.log_joint(x[:, None]))
    for curve, owner in zip(curves, model.owners, strict=True):
        shown = np.where(curve > 0.004 * curve.max(), curve, np.nan)
        axes.plot(x, shown, **_outlined(model.colors[owner]))
    total = curves.sum(axis=0)
    axes.plot(x, total, color=INK, linewidth=1, linestyle=(0, (3, 1.5)))
    top = min(max(heights.max(), total.max()), 3 * heights.max())
    axes.set(xlim=(low, high), ylim=(0, 1.06 * top))


def _draw_trace(summary: FitSummary, axes: Axes) -> None:
    before = len(summary.sketch_trace)
    if before:
        axes.plot(summary.sketch_trace, color=SOFT, linewidth=1.2, label="on sketches of the data")
    steps = before + np.arange(len(summary.trace))
    axes.plot(steps, summary.trace, ".-", color=ACCENT, markersize=4, label="on all the data")
    if before:
        axes.legend(frameon=False, loc="lower right")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.ticklabel_format(axis="y", useOffset=False)


def _draw_selection(summary: FitSummary, axes: Axes) -> None:
    counts = [candidate.k for candidate in summary.selection]
    excess = np.array([candidate.criterion for candidate in summary.selection])
    excess -= excess.min()
    axes.plot(counts, excess, ".-", color=SOFT, linewidth=1.2)
    chosen = np.argmax([candidate.chosen for candidate in summary.selection])
    best = counts[chosen]
    axes.plot(best, excess[chosen], "o", color=ACCENT)
    axes.plot([best, best], [0, 0.85 * excess.max()], ":", color=ACCENT, linewidth=1)
    axes.text(best, 0.88 * excess.max(), f"K = {best}", ha="center", color=ACCENT)
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True))

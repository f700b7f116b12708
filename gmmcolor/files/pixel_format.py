"""The keys of a model file that say how pixels are labeled. Each is optional."""

from typing import Any

from gmmcolor.files.mixture_format import gaussian_sections, read_gaussian
from gmmcolor.files.model_file import StoredModel, check
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.models.segmentation.strangers import Bound
from gmmcolor.models.segmentation.surroundings import Surroundings, feature_count

LARGEST_WEIGHT = 1e20  # scores are summed in single precision


def pixel_sections(
    boundaries: Mixture | None, bound: Bound | None, surroundings: Surroundings | None
) -> dict[str, Any]:
    return {
        "boundaries": boundaries and gaussian_sections(boundaries),
        "bound": bound,
        "surroundings": surroundings,
    }


def read_pixel_sections(stored: StoredModel, count: int, is_classifier: bool) -> dict[str, Any]:
    """As fields of a model with `count` clusters or classes."""
    fields: dict[str, Any] = {}
    if "boundaries" in stored and not is_classifier:
        fields["boundaries"] = boundaries = read_gaussian(stored.part("boundaries"), 3)
        check(len(boundaries.weights) == count, f"boundaries needs {count} components")
    if "bound" in stored and is_classifier:
        fields["bound"] = bound = stored.get("bound", Bound)
        check(len(bound.radii) == count > 1, "bound needs a radius for each of two classes or more")
    if "surroundings" in stored and is_classifier:
        weights = stored.part("surroundings").array("weights", count, feature_count(count))
        check(abs(weights).max() < LARGEST_WEIGHT, "surroundings holds an absurd number")
        fields["surroundings"] = Surroundings(weights)
    return fields

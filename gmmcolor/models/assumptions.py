"""What a fit takes for granted about its points, from knowing where they came from."""

import math
from dataclasses import dataclass
from enum import Enum, auto

from gmmcolor.arrays import Floats
from gmmcolor.models.scale import Scale


class Goal(Enum):
    CLUSTERS = auto()  # one component for each group that stands apart
    CLUSTERS_OR_SLICES = auto()  # the same; but a continuum, as photos mostly are, is sliced up
    DENSITY = auto()  # the likeliest fit, whatever its components mean


@dataclass(frozen=True)
class Assumptions:
    goal: Goal = Goal.DENSITY
    same_units: bool = True  # else a distance means nothing until columns are standardized
    effective_size: float = math.inf  # if points repeat each other, BIC counts at most this many
    # BIC on ever more points pays for ever finer detail, so K is chosen as if on at most this many.
    choosing_size: float = math.inf
    scale: Scale | None = None  # for one class of several: that of all their points
    other_classes: tuple[Floats, Floats] | None = None  # likewise: their sizes and covariances

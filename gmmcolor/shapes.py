"""Shape and appearance models: `train`, `place` and `warp`."""

from gmmcolor.api.shapes.place import place
from gmmcolor.api.shapes.train import train
from gmmcolor.api.shapes.warp import warp

__all__ = ["place", "train", "warp"]

"""Sequence models: `summary`, `stabilize`, `denoise` and `foreground`."""

from gmmcolor.api.video.denoise import denoise
from gmmcolor.api.video.foreground import foreground
from gmmcolor.api.video.stabilize import stabilize
from gmmcolor.api.video.summary import summary

__all__ = ["denoise", "foreground", "stabilize", "summary"]

"""Sequence models: `summary`, `stabilize`, `denoise` and `foreground`."""

from gmmcolor.workflows.video.foreground import foreground
from gmmcolor.workflows.video.restore import denoise, stabilize
from gmmcolor.workflows.video.summary import summary

__all__ = ["denoise", "foreground", "stabilize", "summary"]

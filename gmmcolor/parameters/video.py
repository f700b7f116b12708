"""Parameters of the `video` functions."""

from gmmcolor.parameters.base import Parameter

PARAMETERS = {
    "clip": Parameter(
        "A video file, a folder of frames in natural order, or a sequence of images."
    ),
    "video": Parameter("Write video.mp4 instead of frames/.", bool),
    "fps": Parameter("The frame rate.", float, "the video's own, or 25"),
    "background": Parameter(
        "Also save the scene without what moves. In Python, True only returns it.", metavar="FILE"
    ),
}

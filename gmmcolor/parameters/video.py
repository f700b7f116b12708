"""Parameters of the `video` functions."""

from gmmcolor.parameters.base import Parameter

PARAMETERS = {
    "clip": Parameter(
        "A video file, a folder of frames in natural order, or a sequence of images."
    ),
    "video": Parameter("Write video.mp4, with the source's sound, instead of frames/.", bool),
    "fps": Parameter(
        "A fixed frame rate. It leaves out a video's sound.", float, "the video's own times, or 25"
    ),
    "background": Parameter(
        "Also save the scene without what moves. In Python, True only returns it.", metavar="FILE"
    ),
}

import io

import numpy as np
import pytest
from PIL import Image

from gmmcolor.images.writing import label_bytes, label_image, png_bytes


@pytest.mark.parametrize("shape", [(1, 1), (7, 5), (1, 9, 3), (6, 1, 2), (5, 7, 4), (700, 600, 3)])
def test_pillow_reads_back_the_pixels(shape):
    pixels = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    for own in (pixels, pixels[::-1, ::-1], pixels.swapaxes(0, 1)):
        assert np.array_equal(Image.open(io.BytesIO(png_bytes(own))), own)


def test_labels_keep_their_numbers_colors_and_transparency():
    labels, colors = np.array([[0, 1, 254, 255]], np.uint8), ["#102030", "#405060"]
    with Image.open(io.BytesIO(label_bytes(labels, colors))) as read:
        assert np.array_equal(read, labels)
        assert np.array_equal(read.convert("RGBA"), label_image(labels, colors).convert("RGBA"))

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage
from skimage import measure as reference
from skimage.morphology import local_maxima, reconstruction
from sklearn import metrics

import gmmcolor
from gmmcolor.models.metrics import adjusted_rand_index, class_scores
from gmmcolor.models.segmentation.peaks import prominent_peaks
from gmmcolor.models.segmentation.regions import drop_specks


def test_objects_agree_with_scikit_image():
    labels = (np.random.default_rng(0).random((40, 60)) < 0.35).astype(np.uint8)
    image = 255 * labels[..., None].repeat(3, axis=2)
    model = gmmcolor.fit(image, 2, features="pixels")
    own = gmmcolor.segment(model, image, objects="white", min_area=0).objects
    expected = sorted(reference.regionprops(reference.label(labels)), key=lambda r: -r.area)
    assert list(own["area"]) == [region.area for region in expected]
    assert np.allclose(np.column_stack([own["y"], own["x"]]), [r.centroid for r in expected])
    top, left = np.array(own["top"]), np.array(own["left"])
    boxes = [top, left, top + own["height"], left + own["width"]]
    assert np.array_equal(np.transpose(boxes), [region.bbox for region in expected])


@given(arrays(np.uint8, (12, 12), elements=st.sampled_from([0, 1, 2, 255])))
def test_no_speck_survives_and_nothing_else_changes(labels):
    cleaned = drop_specks(labels, 3, 4)
    assert (cleaned[labels == 255] == 255).all()
    for label in range(3):
        assert all(r.area >= 4 for r in reference.regionprops(reference.label(cleaned == label)))
        for region in reference.regionprops(reference.label(labels == label)):
            assert region.area < 4 or (cleaned[*region.coords.T] == label).all()


def test_a_specimen_of_small_parts_is_not_erased():
    labels = np.full((10, 20), 255, np.uint8)
    labels[2:6, 2:7], labels[2:6, 7:10], labels[8, 15] = 1, 0, 0
    expected = np.full_like(labels, 255)
    expected[2:6, 2:10] = 1
    assert np.array_equal(drop_specks(labels, 2, 25), expected)


def test_metrics_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=500)
    guess = np.where(rng.random(500) < 0.6, truth, rng.integers(3, size=500))
    confusion = metrics.confusion_matrix(truth, guess).astype(float)
    assert adjusted_rand_index(confusion) == pytest.approx(
        metrics.adjusted_rand_score(truth, guess)
    )
    oracles = {"precision": metrics.precision_score, "recall": metrics.recall_score}
    for name, oracle in (oracles | {"iou": metrics.jaccard_score}).items():
        own = [scores[name] for scores in class_scores(confusion)]
        assert np.allclose(own, oracle(truth, guess, average=None))


@pytest.mark.filterwarnings("ignore:Setting the shape")
@pytest.mark.parametrize("seed", range(5))
def test_prominent_peaks_are_the_maxima_of_a_reconstruction(seed):
    heights = ndimage.gaussian_filter(np.random.default_rng(seed).random((60, 80)), 2)
    feet = heights - 0.02
    expected, count = ndimage.label(local_maxima(reconstruction(feet, heights)), np.ones((3, 3)))
    peaks = prominent_peaks(heights, feet)
    assert 1 < peaks.max() == count < local_maxima(heights).sum()
    assert np.array_equal(peaks > 0, expected > 0)

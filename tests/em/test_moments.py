import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gmmcolor.em.moments import best_rows


@given(
    arrays(
        float,
        st.tuples(st.sampled_from([1, 3, 255, 256, 300]), st.just(5)),
        elements=st.integers(-2, 2),
    )
)
def test_best_rows_are_numpys_argmax_even_in_a_tie(scores):
    assert np.array_equal(best_rows(scores), scores.argmax(axis=0))


def test_an_overflowed_score_still_names_a_row():
    assert best_rows(np.full((2, 1), np.nan))[0] in (0, 1)

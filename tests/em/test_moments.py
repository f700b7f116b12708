import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gmmcolor.em.moments import winners


@given(
    arrays(
        float,
        st.tuples(st.sampled_from([1, 3, 255, 256, 300]), st.just(5)),
        elements=st.integers(-2, 2),
    )
)
def test_winners_are_numpys_argmax_even_in_a_tie(scores):
    assert np.array_equal(winners(scores), scores.argmax(axis=0))

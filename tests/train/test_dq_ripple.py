import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultflux import InputError
from faultflux.train.encoders import dq_ripple, dq_ripple_image

TIME = np.arange(500)


def phases(vector):
    return (vector * np.exp(-2j * np.pi / 3 * np.arange(3))[:, None]).real[None]


@given(st.floats(0.008, 0.05), st.floats(-0.1, 0.1), st.floats(0, 6.3), st.sampled_from([1, -1]))
def test_a_negative_sequence_is_a_circle_at_twice_the_angle(cycles, speeding_up, start, direction):
    angle = start + 2 * np.pi * cycles * TIME * (1 + speeding_up * TIME / 1000)
    d, q = dq_ripple(phases(1.4 * np.exp(1j * direction * angle) + 0.03 * np.exp(-1j * direction * angle)))[0]
    assert np.sqrt(np.mean(abs(d + 1j * q - np.exp(-2j * angle)) ** 2)) < 0.15


@given(st.floats(-0.4, 0.4), st.floats(0.1, 10))
def test_balanced_phases_have_no_ripple_whatever_their_common_offset(cycles, size):
    assert abs(dq_ripple(phases(size * np.exp(2j * np.pi * cycles * TIME)) + 0.2)).max() < 1e-6


def test_torch_agrees_and_no_current_gives_zeros():
    torch = pytest.importorskip("torch")
    noisy = phases(np.exp(0.1j * TIME)) + np.random.default_rng(0).normal(0, 0.02, (4, 3, 500))
    noisy[0] = 0
    ripple = dq_ripple(noisy)
    np.testing.assert_allclose(dq_ripple(torch.from_numpy(noisy).float()), ripple, atol=1e-3)
    (d, q), size = ripple[1], ripple[1].std()
    planes = np.array([np.outer(d, d), np.outer(q, q), np.outer(d, q)]) * (np.asinh(size) / size) ** 2
    np.testing.assert_allclose(dq_ripple_image(noisy)[1], planes, rtol=1e-3)
    assert not ripple[0].any()


def test_other_than_three_phases_are_refused():
    with pytest.raises(InputError, match="needs 3 phases"):
        dq_ripple(np.zeros((1, 2, 100)))

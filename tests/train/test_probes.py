"""Undoing the errors of outside probes."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from rig import space_vector

from faultflux.datasets.clamp_probes import matched, turned_round, with_third

RATE = 10_000
TIMES = np.arange(2000) / RATE
SEEDS = st.integers(0, 10**6)


def currents(frequency, delays=0.0, unbalance=0.02):
    """(samples, 3) with a negative sequence and a 5th and 7th harmonic."""
    angle = 2 * np.pi * frequency * (TIMES[:, None] - delays)
    lines = {1: 10, -1: 10 * unbalance, -5: 0.3, 7: 0.2}
    return sum(size * np.cos(order * angle - 2 * np.pi / 3 * np.arange(3)) for order, size in lines.items())


@given(SEEDS)
def test_matching_leaves_the_motors_own_unbalance(seed):
    random = np.random.default_rng(seed)
    frequency = 5.0 * random.integers(10, 40)
    read = currents(frequency, random.uniform(-1e-5, 1e-5, 3)) * random.uniform(0.97, 1.03, 3)
    read += random.uniform(-0.1, 0.1, 3) + random.normal(0, 0.005, read.shape)
    vector = space_vector(matched(read.T[None].astype(np.float32), RATE, 4000)[0].T)
    forward, backward = (np.mean(vector * np.exp(sign * 2j * np.pi * frequency * TIMES)) for sign in (-1, 1))
    assert abs(abs(backward / forward) - 0.02) < 0.002


@given(st.integers(0, 2), st.floats(20, 400))
def test_a_reversed_probe_is_turned_round(phase, frequency):
    true = currents(frequency)
    reversed_one = true * np.where(np.arange(3) == phase, -1, 1)
    np.testing.assert_allclose(turned_round(reversed_one), true)
    np.testing.assert_allclose(turned_round(true), true)


@given(st.sampled_from([1, -1]), st.floats(20, 400))
def test_two_phases_give_the_third(sign, frequency):
    true = currents(frequency)
    np.testing.assert_allclose(with_third(true[:, :2] * [1, sign]), true, atol=1e-9)

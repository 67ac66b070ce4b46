import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultflux.errors import InputError
from faultflux.train.mgadf import dung_beetle_minimize

SHIFT = np.array([37.0, -61.0, 12.0, 80.0])  # the rules favour the origin
BOX = [(-100, 100)] * 4


def sphere(position):
    return ((position - SHIFT) ** 2).sum(axis=-1)


def rastrigin(position):
    offset = (position - SHIFT) / 20
    return (offset**2 + 10 - 10 * np.cos(2 * np.pi * offset)).sum(axis=-1)


def test_finds_a_shifted_minimum():
    np.testing.assert_allclose(dung_beetle_minimize(sphere, BOX, iterations=150).position, SHIFT, atol=0.01)


@pytest.mark.parametrize(("objective", "factor"), [(sphere, 100), (rastrigin, 1.5)])
def test_beats_random_search_with_the_same_budget(objective, factor):
    beetles = [dung_beetle_minimize(objective, BOX, seed=seed).value for seed in range(9)]
    random = objective(np.random.default_rng(0).uniform(-100, 100, (9, 30 * 51, 4))).min(axis=1)
    assert factor * np.median(beetles) < np.median(random)


@given(st.floats(-50, 50), st.floats(0, 50), st.integers(5, 12), st.integers(0, 6), st.integers(0, 99))
def test_trials_stay_in_the_box_and_the_best_is_kept(low, width, beetles, iterations, seed):
    trials = []

    def objective(position):
        trials.append(position)
        return sphere(position)

    best = dung_beetle_minimize(objective, [(low, low + width)] * 4, beetles, iterations, seed)
    assert len(trials) == beetles * (iterations + 1)
    assert low <= np.min(trials) and np.max(trials) <= low + width
    assert best.value == sphere(best.position) == sphere(np.array(trials)).min()
    assert (np.diff(best.history) <= 0).all()


def test_a_trial_without_a_value_never_wins():
    assert dung_beetle_minimize(lambda x: x[0] if x[0] >= 1 else np.nan, [(-5, 5)]).value == pytest.approx(
        1, 0.01
    )


@pytest.mark.parametrize("bounds", [[(1, 0)], [(0, np.inf)], (0, 1)])
def test_a_bad_box_is_refused(bounds):
    with pytest.raises(InputError, match="bounds"):
        dung_beetle_minimize(sphere, bounds)

"""Order tracking and features, against signals whose lines are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultflux.datasets.windowing import SignalChannels
from faultflux.train.features.extractor import DriveFeatures, count_pole_pairs
from faultflux.train.features.order_tracking import phasors, track_angle

RATE, PAIRS = 10_000.0, 4
CURRENT, ANGLE = SignalChannels("current", ("a", "b", "c"), "A"), SignalChannels("angle", ("angle",), "rad")


def shaft(samples, rpm, end_rpm=None, start=0.0):
    return start + np.cumsum(np.linspace(rpm, end_rpm or rpm, samples)) * np.pi / 30 / RATE


def drive(angle, lines, pairs=PAIRS):
    vector = 10 * np.exp(1j * pairs * angle) + sum(c * np.exp(1j * n * angle) for n, c in lines.items())
    phases = (vector * np.exp(-2j * np.pi / 3 * np.arange(3))[:, None]).real
    return {"current": np.float32(phases[None]), "angle": np.float32(angle[None, None] % (2 * np.pi))}


def named(parts, signals):
    features = DriveFeatures(parts, signals[parts[0].signal].shape[-1], RATE, 0.4 * RATE, PAIRS)
    return dict(zip(features.names, features(signals)[0], strict=True))


@given(st.integers(0, 1000), st.integers(2, 20))
def test_phasors_are_the_least_squares_solution(seed, most):
    rng = np.random.default_rng(seed)
    angle, signal = shaft(300, 1500, 2500), rng.normal(size=(300, 2)) @ [1, 1j]
    allowed = rng.random(2 * most + 1) < 0.8
    basis = np.exp(1j * np.outer(angle, np.arange(-most, most + 1))) * allowed
    stacked = np.vstack([basis, np.sqrt(0.01 * 300) * np.eye(len(allowed))])
    expected = np.linalg.lstsq(stacked, np.append(signal, np.zeros(len(allowed))))[0]
    found = phasors(np.complex64(signal[None, None]), angle[None], most, allowed[None])
    np.testing.assert_allclose(found[0, 0], expected, atol=1e-3)


@given(st.floats(500, 6000), st.floats(0.85, 1.15), st.sampled_from([-1, 1]))
def test_the_angle_is_tracked_on_ramps_in_both_directions(rpm, ratio, direction):
    angle = direction * PAIRS * shaft(2000, rpm, rpm * ratio)
    found = track_angle(np.complex64(np.exp(1j * angle) + 0.02 * np.exp(-5j * angle))[None])[0]
    assert abs(np.angle(np.exp(1j * (found - angle)))).max() < 0.01


@pytest.mark.parametrize("parts", [(CURRENT,), (CURRENT, ANGLE)])
@given(st.sampled_from([-1, 1]), st.floats(0, 6), st.floats(0, 6))
def test_a_line_keeps_its_signed_order_and_size(parts, direction, start, position):
    angle = direction * shaft(2000, 1500, 1700, start)
    features = named(parts, drive(angle, {-4: 0.2 * np.exp(1j * position), 13: 0.1}))
    assert features["current: fundamental"] == pytest.approx(10, rel=0.01)
    assert features["supply frequency"] == pytest.approx(PAIRS * 1600 / 60, rel=1e-3)
    assert [features[f"current: order {n}"] for n in (-4, 13, -13, 12)] == pytest.approx(
        [0.2, 0.1, 0, 0], abs=0.01
    )


@pytest.mark.parametrize("signals", [("current",), ("voltage",), ("current", "voltage"), ("vibration",)])
def test_the_fingerprint_is_the_operating_point_and_the_fifth_and_seventh_harmonics(signals):
    parts = tuple(SignalChannels(name, CURRENT.channels, "") for name in signals)
    features = DriveFeatures(parts, 500, RATE, 0.4 * RATE, PAIRS)
    names = [features.names[column] for column in features.fingerprint_columns]
    if signals == ("vibration",):
        assert not names
        return
    assert names[:2] == ["supply frequency", f"{signals[0]}: fundamental"]
    kinds = ("", ", in phase", ", in quadrature")
    assert set(names[2:]) == {
        f"{name}: order {n}{kind}" for name in signals for n in (-20, 28) for kind in kinds
    }


def test_neighbouring_orders_are_told_apart_in_less_than_a_revolution():
    features = named((CURRENT, ANGLE), drive(shaft(500, 1100), {-5: 0.3}))
    assert features["current: order -5"] > 0.25 and features["current: order -4"] < 0.03


@given(st.integers(1, 12))
def test_pole_pairs_are_counted_with_the_encoder(pairs):
    assert count_pole_pairs(drive(shaft(1000, -1500), {}, pairs)) == pairs


def test_coherence_gives_the_phase_between_two_sensors():
    turn = 2 * np.pi * 1000 * np.arange(256) / RATE
    signals = {"vibration": np.float32([[np.cos(turn), np.sin(turn)]])}
    features = named((SignalChannels("vibration", ("x", "y"), ""),), signals)
    at_the_tone = {}
    for name, value in features.items():
        if "coherence" in name and int(name.split()[-4]) < 1000 < int(name.split()[-2]):
            at_the_tone["quadrature" in name] = value
    assert at_the_tone == pytest.approx({False: 0, True: 1}, abs=0.01)


@given(
    st.dictionaries(
        st.sampled_from(["current", "voltage", "vibration", "speed", "angle"]), st.integers(1, 4), min_size=1
    ),
    st.integers(2, 200),
    st.sampled_from([0.0, 1e-9, 1.0, 1e9]),
)
def test_any_signals_give_one_finite_value_a_name(widths, length, size):
    widths |= {name: 1 for name in ("speed", "angle") if name in widths}
    parts = tuple(SignalChannels(name, tuple("wxyz"[:width]), "") for name, width in widths.items())
    rng = np.random.default_rng(length)
    signals = {name: np.float32(size * rng.normal(size=(1, width, length))) for name, width in widths.items()}
    features = DriveFeatures(parts, length, RATE, 0.4 * RATE, PAIRS)
    values = features(signals)
    assert values.shape == (1, len(features.names)) and np.isfinite(values).all()

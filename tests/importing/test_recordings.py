"""Channels, units and clocks, whatever the format."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import constants

from faultflux.datasets import read_recording
from faultflux.errors import InputError

VALUES = np.random.default_rng(3).normal(size=(500, 3))
TIMES = np.arange(500) / 1000


def table(folder, header="time,Acc X,Acc Y,Mic", times=TIMES, time_form="%.9f"):
    path = folder / "a.csv"
    form = [time_form] + ["%.17g"] * 3
    np.savetxt(
        path,
        np.column_stack([times, VALUES[: len(times)]]),
        form,
        ",",
        header=header,
        comments="",
        encoding="utf-8",
    )
    return path


@pytest.mark.parametrize(
    "channels, columns",
    [(None, [0, 1, 2]), (["mic", "ACC X"], [2, 0]), (["acc*"], [0, 1]), ([3, "1"], [2, 0]), ("Mic", [2])],
)
def test_choosing_channels(tmp_path, channels, columns):
    recording = read_recording(table(tmp_path), channels=channels)
    np.testing.assert_array_equal(recording.signal.values, VALUES[:, columns])


def test_a_name_goes_before_a_position(tmp_path):
    recording = read_recording(table(tmp_path, "time,2,4,1"), channels=["1"])
    np.testing.assert_array_equal(recording.signal.values, VALUES[:, 2:])


@pytest.mark.parametrize(
    "channels, message",
    [
        (["Mik"], "did you mean 'Mic'"),
        (["time"], "a time column"),
        (["0"], "from 1"),
        (["Mic", "3"], "twice"),
    ],
)
def test_bad_choices(tmp_path, channels, message):
    with pytest.raises(InputError, match=message):
        read_recording(table(tmp_path), channels=channels)


@pytest.mark.parametrize(
    "header, signal, factors, units",
    [
        ("t,x (g),y [mg],z (in/s^2)", "vibration", [constants.g, constants.g / 1000, constants.inch], "m/s²"),
        ("t,acc_x_g,y (m/s²),z (mm/s)", "vibration", [constants.g, 1, 1], "m/s², m/s², mm/s"),
        ("t,ia (mA),ib (kA),ic (Amps)", "current", [1e-3, 1e3, 1], "A"),
        ("t,ia (mV),ib (mV),ic (mV)", "current", [1, 1, 1], "mV"),
        ("t,i_a,i_b,i_g", "vibration", [1, 1, 1], ""),
    ],
)
def test_units_are_converted_only_where_stated(tmp_path, header, signal, factors, units):
    recording = read_recording(table(tmp_path, header), signal=signal)
    np.testing.assert_allclose(recording.signal.values, VALUES * factors, rtol=1e-15)
    assert recording.signal.units == units


def test_a_given_rate_must_agree_with_the_file(tmp_path):
    path = table(tmp_path)
    assert read_recording(path, sample_rate=1001).sample_rate == 1001
    with pytest.raises(InputError, match="1000 Hz.*2000 Hz"):
        read_recording(path, sample_rate=2000)
    assert read_recording(path, sample_rate=2000, ignore_clock=True).sample_rate == 2000


@pytest.mark.parametrize("rate", [0, -5, float("nan"), float("inf")])
def test_a_given_rate_must_be_positive(tmp_path, rate):
    with pytest.raises(InputError, match="positive"):
        read_recording(table(tmp_path), sample_rate=rate)


@pytest.mark.parametrize(
    "rate, decimals", [(12000, 4), (25600, 6), (6400, 4), (640, 3), (3000, 4), (5000, 2)]
)
def test_times_with_too_few_digits_are_no_gaps(tmp_path, rate, decimals):
    path = table(tmp_path, times=np.arange(500) / rate, time_form=f"%.{decimals}f")
    assert read_recording(path).sample_rate == pytest.approx(rate, rel=1e-3)


def test_jitter_is_no_gap(tmp_path):
    times = TIMES + np.random.default_rng(0).uniform(-1e-4, 1e-4, 500)
    assert read_recording(table(tmp_path, times=times)).sample_rate == 1000


def test_erratic_stamps_need_a_given_rate(tmp_path):
    path = table(tmp_path, times=np.random.default_rng(0).uniform(0.1, 1.9, 500).cumsum() / 1000)
    with pytest.raises(InputError, match="--sample-rate"):
        read_recording(path)
    assert read_recording(path, sample_rate=1000).sample_rate == 1000


def test_a_change_of_rate_is_refused(tmp_path):
    with pytest.raises(InputError, match="drifts"):
        read_recording(table(tmp_path, times=np.repeat([1e-3, 1.25e-3], 250).cumsum()))


@given(
    st.integers(1, 399), st.integers(1, 99), st.sampled_from([None, 1000]), st.sampled_from(["t,a,b,c", ""])
)
def test_every_gap_is_found_at_its_line(tmp_path_factory, row, missing, given_rate, header):
    times = np.delete(TIMES, slice(row, row + missing))
    with pytest.raises(InputError, match=f"line {row + 1 + bool(header)}: a gap"):
        read_recording(table(tmp_path_factory.mktemp("gap"), header, times, "%.3f"), sample_rate=given_rate)


def test_slow_signals_are_not_taken_for_axes(tmp_path):
    phases = np.sin(2 * np.pi * TIMES[:, None] * 2 + [0, 2, 4])
    for values in (phases, np.arange(30.0).reshape(10, 3), np.zeros((50, 2))):
        np.save(tmp_path / "a.npy", values)
        np.testing.assert_array_equal(read_recording(tmp_path / "a.npy", sample_rate=1).signal.values, values)


def test_a_nan_deep_in_an_array_is_named(tmp_path):
    values = np.ones((200_000, 2), np.float32)
    values[150_000, 1] = np.nan
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(InputError, match="a.npy: channel 'channel 2', sample 150001"):
        read_recording(tmp_path / "a.npy", sample_rate=1)

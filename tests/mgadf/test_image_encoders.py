import numba.typed
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from faultflux.errors import InputError
from faultflux.train.mgadf import GADF, GASF, MGADF, GrayImage, MarkovTransitionField, RecurrencePlot
from faultflux.train.registry import get_encoder

ENCODERS = [MGADF(), GADF(), GASF(), MarkovTransitionField(), RecurrencePlot()]
WINDOWS = np.random.default_rng(0).normal(size=(4, 3, 64))
whole_windows = arrays(np.int16, (2, 3, 16))


@pytest.mark.filterwarnings("ignore:Some quantiles are equal")
@pytest.mark.parametrize("windows", [WINDOWS, WINDOWS.round()], ids=["smooth", "with ties"])
def test_images_equal_those_of_pyts(windows, monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", True)  # importing pyts would compile for half a minute
    import pyts.image

    series = windows.reshape(-1, 64)
    difference = pyts.image.GramianAngularField(method="difference").transform(series)
    expected = {
        "mgadf": difference,
        "gadf": difference,
        "gasf": pyts.image.GramianAngularField(method="summation").transform(series),
        "mtf": pyts.image.MarkovTransitionField().transform(series),
        "recurrence": pyts.image.RecurrencePlot().transform(series / np.ptp(series, axis=1, keepdims=True)),
    }
    monkeypatch.undo()
    for name, images in expected.items():
        np.testing.assert_allclose(get_encoder(name).encode(windows), images.reshape(4, 3, 64, 64), atol=1e-6)


def test_the_field_of_a_cosine_is_the_sine_of_the_angle_difference():
    angle = np.linspace(0, np.pi, 32)
    image = GADF().transform([5 + 3 * np.cos(angle)])[0, 0]
    np.testing.assert_allclose(image, np.sin(np.subtract.outer(angle, angle)), atol=1e-6)


def test_one_sensor_is_one_plane_of_the_fusion():
    assert np.array_equal(GADF(channel=2).transform(WINDOWS), MGADF().transform(WINDOWS)[:, 2:])


@given(whole_windows, st.sampled_from(ENCODERS), st.sampled_from([2.0**-40, 1, 2.0**40]))
def test_images_stay_in_their_limits_whatever_the_gain(windows, encoder, gain):
    images = encoder.transform(windows)
    low, high = encoder.limits()
    assert images.min() >= low - 1e-6 and images.max() <= high + 1e-6
    assert np.array_equal(images, encoder.transform(gain * windows.astype(float)))


@given(whole_windows)
def test_a_difference_field_is_antisymmetric(windows):
    images = MGADF().transform(windows)
    assert np.array_equal(images, -images.swapaxes(2, 3))


@pytest.mark.parametrize("encoder", ENCODERS, ids=str)
def test_a_constant_window_gives_a_flat_image(encoder):
    assert np.ptp(encoder.transform(np.full((1, 3, 16), 0.9))) == 0


@pytest.mark.parametrize(
    ("encoder", "windows", "message"),
    [
        (MGADF(), WINDOWS.swapaxes(1, 2), "axes"),
        (GASF(), WINDOWS.swapaxes(1, 2), "axes"),
        (MGADF(), WINDOWS[:, :2], "3 channels"),
        (MGADF(), WINDOWS[0], "3 channels"),
        (GADF(channel=3), WINDOWS, "channel"),
        (GADF(), np.zeros((1, 1, 100_000)), "limit of 1024"),
        (GADF(), np.where(np.arange(64) == 7, np.nan, WINDOWS), "sample 7 of window 0"),
        (MarkovTransitionField(n_bins=1), WINDOWS, "n_bins"),
    ],
)
def test_unfit_windows_are_refused(encoder, windows, message):
    with pytest.raises(InputError, match=message):
        encoder.transform(windows)


def test_gray_is_bt601_rounded_to_eight_bits():
    images = MGADF().transform(WINDOWS)
    levels = 127.5 * (images.astype(float) + 1)
    luma = np.einsum("p,npij->nij", [0.299, 0.587, 0.114], levels)
    assert np.abs(GrayImage().transform(images)[:, 0] - luma).max() < 0.5001
    assert np.abs(GrayImage(per_channel=True).transform(images) - levels).max() < 0.5001


@pytest.mark.parametrize("pixel", [-2, 2, np.nan])
def test_gray_refuses_pixels_outside_its_limits(pixel):
    with pytest.raises(InputError, match="limits"):
        GrayImage().transform(np.full((1, 1, 8, 8), pixel))

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from train.stand_ins import tones

from faultflux import InputError
from faultflux.train import encoders
from faultflux.train.encoders import ENCODERS


def windows_of(length, count=2, seed=0):
    rng = np.random.default_rng(seed)
    return np.float32([tones(rng, length, fifth=0.2).T for _ in range(count)])


@given(seed=st.integers(0, 99), gain=st.floats(0.2, 500), offset=st.floats(-3, 3))
def test_the_gray_image_is_the_outer_product_of_equation_8(seed, gain, offset):
    windows = windows_of(100, seed=seed) * np.float32(gain) + np.float32(offset)
    images, fixed = encoders.autocorrelation_image(windows), encoders.fixed_autocorrelation_image(windows)
    for place in np.ndindex(2, 3):
        x = windows[place].astype(float)
        alpha = stats.norm.pdf(x, x.mean(), x.std())
        np.testing.assert_allclose(fixed[place], np.outer(alpha, alpha), rtol=1e-4)
        np.testing.assert_allclose(images[place], np.outer(alpha, alpha) / alpha.max() ** 2, rtol=1e-4)


def test_the_gray_image_loses_sign_and_amplitude():
    windows = windows_of(100)
    np.testing.assert_allclose(*map(encoders.autocorrelation_image, (windows, -7 * windows)), atol=1e-5)


def test_the_array_image_holds_rows_of_25():
    windows = windows_of(750)
    image = encoders.array_image(windows)[1, 2]
    assert image.tolist() == [windows[1, 2, 25 * row : 25 * row + 25].tolist() for row in range(30)]
    with pytest.raises(InputError, match="multiple of 25"):
        encoders.array_image(windows_of(64))


def plain_swt(x):
    """Morlet wavelets applied in time to the mirrored window, and each coefficient moved on its own."""
    x = (x - x.mean()) / x.std()
    frequencies, reach = encoders.swt_frequencies(len(x)), 4 * len(x)
    padded, time = np.pad(x, reach, "symmetric"), np.arange(-reach, reach + 1)
    squeezed = np.zeros((64, len(x)), complex)
    for frequency in frequencies[frequencies < 0.55 * np.pi]:  # the others alias when sampled in time
        width = 6 / frequency
        wavelet = stats.norm.pdf(time, scale=width) * np.exp(1j * frequency * time)
        value = np.convolve(padded, wavelet, "valid")
        slope = np.convolve(padded, wavelet * (1j * frequency - time / width**2), "valid")
        for sample, omega in enumerate((slope / value).imag):
            row = round(np.log(np.pi / max(omega, 1e-9)) / np.log(frequencies[0] / frequencies[1]))
            if 0 <= row < 64:
                squeezed[row, sample] += value[sample]
    return abs(squeezed)


def test_the_swt_agrees_with_its_formula_in_time():
    time = np.arange(200)
    x = np.sin(0.2 * time + 5e-4 * time**2) + 0.3 * np.cos(0.7 * time)
    found, expected = encoders.synchrosqueeze(np.float32(x)[None, None])[0, 0], plain_swt(x)
    assert np.mean(abs(found - expected)[16:] < 1e-3 * expected.max()) > 0.999  # a tie may fall either way


@pytest.mark.parametrize("row", [10, 30, 45])
def test_the_swt_squeezes_a_tone_into_its_row(row):
    tone = np.cos(encoders.swt_frequencies(750)[row] * np.arange(750), dtype=np.float32)
    middle = encoders.synchrosqueeze(tone[None, None])[0, 0, :, 300:450]
    assert middle[row].sum() > 0.95 * middle.sum()


def test_the_colour_images_are_jet_of_60_db_and_its_scaled_copy():
    windows = windows_of(750, count=1)[:, :1]
    magnitude, raw = encoders.synchrosqueeze(windows)[0, 0], encoders.raw_swt_image(windows)[0]
    level = 1 + np.log10(np.maximum(magnitude / magnitude.max(), 1e-3)) / 3
    knots = [0, 1 / 8, 3 / 8, 5 / 8, 7 / 8, 1]
    jet = [[0, 0, 0, 1, 1, 0.5], [0, 0, 1, 1, 0, 0], [0.5, 1, 1, 0, 0, 0]]
    np.testing.assert_allclose(raw, [255 * np.interp(level, knots, plane) for plane in jet], atol=2.6)
    scaled = encoders.swt_image(windows)[0]
    assert scaled.shape == (3, 500, 500)
    for row, column in [(0, 0), (250, 100), (333, 499), (499, 7)]:
        np.testing.assert_allclose(scaled[:, row, column], raw[:, row * 64 // 500, column * 3 // 2] / 255)


@pytest.mark.parametrize("name", ENCODERS)
def test_tensors_batches_and_channels_give_the_same_images(name):
    torch = pytest.importorskip("torch")
    from faultflux.train.models.networks.inputs import choose_device

    encode, windows = ENCODERS[name].encode, windows_of(100)
    images = encode(windows)
    assert images.dtype == np.float32
    ripple = images.std() * (name == "dq-ripple")  # a small difference of large currents, magnified
    alone = encode(windows[1:, -ENCODERS[name].channels :])[0]
    np.testing.assert_allclose(images[1, -len(alone) :], alone, atol=1e-6 * max(1, 100 * ripple))
    on_device = encode(torch.from_numpy(windows).to(choose_device(None))).cpu().numpy()
    assert np.isclose(on_device, images, rtol=1e-4, atol=1e-5 * max(1, 10 * ripple)).mean() > 0.995


@pytest.mark.parametrize("name", ENCODERS)
def test_a_constant_window_is_finite_and_wrong_axes_are_refused(name):
    assert np.isfinite(ENCODERS[name].encode(np.full((1, 3, 100), 0.1, np.float32))).all()
    for wrong in (np.zeros((2, 100, 3)), np.zeros((2, 100))):
        with pytest.raises(InputError, match="expected"):
            ENCODERS[name].encode(wrong)

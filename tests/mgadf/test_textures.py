import numpy as np
import pytest
import skimage.feature
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage, stats

from faultflux.errors import InputError
from faultflux.train.mgadf import HOG, LBP, MGADF, GrayImage, Tamura, WindowTextures
from faultflux.train.mgadf.descriptors.tamura import NAMES

RANDOM = np.random.default_rng(0)
WINDOWS = RANDOM.normal(size=(2, 3, 256)).cumsum(axis=2)
FIELD = GrayImage().transform(MGADF().transform(WINDOWS))[0, 0]
NOISE = RANDOM.integers(0, 256, (45, 70), np.uint8)
ROWS, COLUMNS = np.indices((256, 256))
small_images = arrays(np.uint8, st.tuples(st.integers(8, 24), st.integers(8, 24)))


def tamura(image):
    return dict(zip(NAMES, Tamura().transform(image[np.newaxis])[0]))


def stripes(width, along=COLUMNS):
    return 255 * (along // width % 2)


def plain_tamura(image):
    """Eq. 5 to 12 with SciPy's filters."""
    gray, (height, width) = image.astype(float), image.shape
    padded = np.pad(gray, 32, mode="symmetric")
    differences = []
    for side in (2, 4, 8, 16, 32):
        mean, half = np.rint(ndimage.uniform_filter(padded, side) * side**2) / side**2, side // 2
        across = [np.roll(mean, -half, axis) - np.roll(mean, half, axis) for axis in (0, 1)]
        differences.append(np.abs(across).max(axis=0)[32:-32, 32:-32])
    sizes = 2.0 ** (1 + np.argmax(differences, axis=0))

    down, right = ndimage.prewitt(gray, 0), ndimage.prewitt(gray, 1)
    edge = (abs(down) + abs(right)) / 2 >= 12
    direction = np.where(edge, (np.arctan2(down, right) + np.pi / 2) % np.pi, 0)
    deviation = abs(direction - ndimage.uniform_filter(direction, 3))

    angle = np.rint(direction * 16 / np.pi) % 16 * np.pi / 16
    y, x = np.indices(image.shape)
    ahead = y + np.rint(4 * np.sin(angle)).astype(int), x + np.rint(4 * np.cos(angle)).astype(int) + 4
    frame = ((0, 4), (4, 4))
    paired = edge & np.pad(edge, frame)[ahead]
    alike = np.cos(2 * (angle - np.pad(angle, frame)[ahead]))

    def four(part):
        pixels = gray[part]
        contrast = pixels.std() / stats.kurtosis(pixels, fisher=False) ** 0.25 if np.ptp(pixels) else 0
        lines = alike[part & paired].sum() / max((part & paired).sum(), 1)
        return [sizes[part].mean(), contrast, deviation[part].mean(), lines]

    tile = 4 * (4 * y // height) + 4 * x // width
    spread = np.std([four(tile == number) for number in range(16)], axis=0) / [32, 127.5, np.pi, 1]
    whole = four(tile >= 0)
    return [*whole, 1 - 0.25 * spread.sum(), whole[0] + whole[1]]


@pytest.mark.parametrize("image", [FIELD, NOISE], ids=["field", "noise"])
def test_tamura_equals_its_formulas(image):
    np.testing.assert_allclose(list(tamura(image).values()), plain_tamura(image), rtol=1e-5)


@given(small_images)
def test_tamura_equals_its_formulas_on_any_image(image):
    np.testing.assert_allclose(list(tamura(image).values()), plain_tamura(image), rtol=1e-5, atol=1e-6)


def test_a_flat_image_is_fine_regular_and_without_contrast():
    assert list(tamura(np.full((64, 64), 77)).values()) == [2, 0, 0, 0, 1, 2]


@pytest.mark.parametrize("width", [4, 8, 16, 32])
@pytest.mark.parametrize("along", [COLUMNS, ROWS], ids=["upright", "lying"])
def test_coarseness_of_stripes(width, along):
    # All sizes tie at a stripe's edge and middle, so 2 wins there. Elsewhere half the width does.
    image = stripes(width, along + width // 2)  # the mirror at the border continues the pattern
    assert tamura(image)["coarseness"] == (2 * 2 + (width - 2) * width / 2) / width


def test_coarseness_grows_with_a_checkerboards_squares():
    boards = [stripes(side) ^ stripes(side, ROWS) for side in (4, 8, 16, 32, 64)]
    assert (np.diff([tamura(board)["coarseness"] for board in boards]) > 0.5).all()


def test_contrast_of_two_gray_levels():
    assert tamura(stripes(8) ^ stripes(8, ROWS))["contrast"] == pytest.approx(127.5)
    variance = 0.25 * 0.75  # a quarter is white
    kurtosis = 1 / variance - 3
    assert tamura(255 * (COLUMNS < 64))["contrast"] == pytest.approx(255 * variance**0.5 / kurtosis**0.25)


def test_directionality_of_stripes():
    # Two columns of π/2 at each of 31 edges; they and their two neighbours are π/6 off their local mean.
    assert tamura(stripes(8))["directionality"] == pytest.approx(31 * 4 * (np.pi / 6) / 256)
    assert tamura(stripes(8, ROWS))["directionality"] == 0


@pytest.mark.parametrize("along", [COLUMNS, ROWS, ROWS + COLUMNS, ROWS - COLUMNS])
def test_stripes_are_regular_lines_in_any_direction(along):
    features = tamura(stripes(8, along))
    assert features["line_likeness"] > 0.99 and features["regularity"] > 0.99


def test_noise_has_no_lines_and_a_patchwork_is_irregular():
    assert abs(tamura(NOISE)["line_likeness"]) < 0.05
    assert tamura(stripes(8) * (ROWS < 128))["regularity"] < 0.76  # contrast and lines are each 0 or full


@pytest.mark.parametrize(("bins", "cell"), [(9, 16), (8, 5), (12, 8)])
@pytest.mark.parametrize(
    "image", [FIELD, NOISE, stripes(8, ROWS - COLUMNS)], ids=["field", "noise", "stripes"]
)
def test_hog_equals_scikit_image(image, bins, cell):
    expected = skimage.feature.hog(image, bins, (cell, cell), (2, 2), "L2-Hys")
    np.testing.assert_allclose(HOG(bins, cell).transform(image[np.newaxis])[0], expected, atol=1e-5)


def test_hog_puts_every_possible_gradient_in_its_bin():
    down, right = np.indices((511, 511)).reshape(2, -1) - 255
    degrees = np.degrees(np.arctan2(down, right)) % 180
    close = np.argsort(np.where(down == 0, 1, np.abs((degrees + 10) % 20 - 10)))[:300]  # to a bin's edge
    images = np.zeros((300, 8, 8), np.uint8)
    images[np.arange(300), 2 + np.sign(down[close]), 2] = abs(down[close])
    images[np.arange(300), 2, 2 + np.sign(right[close])] = abs(right[close])
    expected = [skimage.feature.hog(image, 9, (4, 4), (2, 2)) for image in images]
    np.testing.assert_allclose(HOG(cell=4).transform(images), expected, atol=1e-5)


@given(small_images)
def test_lbp_takes_its_bits_from_two_circles_of_scikit_image(image):
    # Radius 1 meets the four nearest pixels, and radius √2 the corners. Its bits run anticlockwise from east.
    circles = [skimage.feature.local_binary_pattern(image, 8, radius).astype(int) for radius in (1, 2**0.5)]
    codes = sum((circles[bit % 2] >> bit & 1) << (3 - bit) % 8 for bit in range(8))[1:-1, 1:-1]
    expected = np.bincount(codes.ravel(), minlength=256) / codes.size
    np.testing.assert_allclose(LBP().transform(image[np.newaxis])[0], expected, atol=1e-7)


def test_window_textures_join_the_families():
    features = WindowTextures().transform(WINDOWS)
    assert WindowTextures().block_sizes(WINDOWS) == (6, 8100, 256)
    assert WindowTextures(per_channel=True).block_sizes(WINDOWS) == (18, 24300, 768)
    parts = [family.transform(FIELD[np.newaxis])[0] for family in (Tamura(), HOG(), LBP())]
    assert np.array_equal(features[0], np.concatenate(parts))


@pytest.mark.parametrize(
    ("transformer", "values", "message"),
    [
        (HOG(), np.zeros((1, 31, 64), np.uint8), "32 pixels"),
        (LBP(), np.full((1, 8, 8), 0.5), "GrayImage"),
        (LBP(), np.zeros((1, 8, 8, 2), np.uint8), "axes"),
        (Tamura(tiles=0), NOISE[np.newaxis], "tiles"),
        (WindowTextures(families=["hogg"]), WINDOWS, "did you mean 'hog'"),
    ],
)
def test_unfit_images_are_refused(transformer, values, message):
    with pytest.raises(InputError, match=message):
        transformer.transform(values)

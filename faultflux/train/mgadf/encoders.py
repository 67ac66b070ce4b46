"""Windows to images: Gramian angular fields, Markov transition fields and recurrence plots.

Every encoder turns (windows, channels, samples) into float32 (windows, planes, samples, samples), and
treats each window and channel alone. None keeps the amplitude or the offset of a signal.
"""

import numpy as np
from numpy.typing import ArrayLike

from faultflux.errors import InputError
from faultflux.kernels import kernel
from faultflux.train.mgadf.checks import checked_windows
from faultflux.train.mgadf.estimators import StatelessTransformer
from faultflux.train.options import require_whole
from faultflux.train.registry import Encoder

WINDOW = 256  # samples; the paper's choice


def _to_unit_range(windows: np.ndarray) -> np.ndarray:
    """Each series stretched to [0, 1]; a constant one is 0."""
    shifted = windows - windows.min(axis=-1, keepdims=True)
    span = shifted.max(axis=-1, keepdims=True)
    return shifted / np.where(span > 0, span, 1)


def _polar(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """cos θ and sin θ, where cos θ is the series stretched to [-1, 1] (Eq. 1 and 2)."""
    cosine = 2 * _to_unit_range(windows) - 1
    return cosine.astype(np.float32), np.sqrt(1 - cosine**2).astype(np.float32)


@kernel(nogil=True)
def _fill_rank_two(images: np.ndarray, a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> None:
    for window in range(a.shape[0]):
        for plane in range(a.shape[1]):
            for i in range(a.shape[2]):
                a_i, c_i = a[window, plane, i], c[window, plane, i]
                for j in range(a.shape[2]):
                    images[window, plane, i, j] = a_i * b[window, plane, j] - c_i * d[window, plane, j]


def _rank_two(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    """a·bᵀ - c·dᵀ for each series. BLAS would round differently on each CPU, and so move gray levels."""
    images = np.empty((*a.shape, a.shape[-1]), np.float32)
    _fill_rank_two(images, a, b, c, d)
    return images


class ImageEncoder(StatelessTransformer):
    """The base of the encoders: one plane for each channel, or for the one at position `channel`."""

    def __init__(self, channel: int | None = None) -> None:
        self.channel = channel

    def limits(self) -> tuple[float, float]:
        """The pixel values of black and white."""
        return (-1.0, 1.0)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Encode each window.

        Parameters
        ----------
        X : array_like
            Windows of shape (n, channels, samples), or (n, samples) for one channel. A window has from 8 to
            1,024 samples, in any unit.

        Returns
        -------
        ndarray
            Images of shape (n, planes, samples, samples), in float32.
        """
        return self._encode(np.ascontiguousarray(self._select(checked_windows(self, X)), np.float64))

    def _select(self, windows: np.ndarray) -> np.ndarray:
        if self.channel is None:
            return windows
        return windows[:, [require_whole("channel", self.channel, 0, windows.shape[1] - 1)]]

    def _encode(self, windows: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class GADF(ImageEncoder):
    """The Gramian angular difference field of Wang and Oates (2015).

    Pixel (i, j) is sin(θi - θj), where cos θ is the window stretched to [-1, 1].

    Parameters
    ----------
    channel : int, optional
        The one channel to encode, counted from 0. By default each channel gives a plane.
    """

    def _encode(self, windows: np.ndarray) -> np.ndarray:
        cosine, sine = _polar(windows)
        return _rank_two(sine, cosine, cosine, sine)


class MGADF(GADF):
    """The multi-signal Gramian angular difference field, section 3.1 of the MGADF paper.

    The `GADF` images of exactly three channels are its red, green and blue. In the paper these are the
    axial, radial and seat accelerometers.
    """

    def __init__(self) -> None:
        super().__init__()

    def _select(self, windows: np.ndarray) -> np.ndarray:
        if windows.shape[1] != 3:
            raise InputError(f"MGADF fuses 3 channels, but there are {windows.shape[1]}; 'gadf' takes one")
        return windows


class GASF(ImageEncoder):
    """The Gramian angular summation field of Wang and Oates (2015).

    Pixel (i, j) is cos(θi + θj), where cos θ is the window stretched to [-1, 1].

    Parameters
    ----------
    channel : int, optional
        The one channel to encode, counted from 0. By default each channel gives a plane.
    """

    def _encode(self, windows: np.ndarray) -> np.ndarray:
        cosine, sine = _polar(windows)
        return _rank_two(cosine, cosine, sine, sine)


class RecurrencePlot(ImageEncoder):
    """The recurrence plot of Eckmann, Kamphorst and Ruelle (1987), without a threshold.

    Pixel (i, j) is the distance between samples i and j, as a share of the window's range.

    Parameters
    ----------
    channel : int, optional
        The one channel to encode, counted from 0. By default each channel gives a plane.
    """

    def limits(self) -> tuple[float, float]:
        return (0.0, 1.0)

    def _encode(self, windows: np.ndarray) -> np.ndarray:
        series = _to_unit_range(windows).astype(np.float32)
        distances = series[..., :, np.newaxis] - series[..., np.newaxis, :]
        return np.abs(distances, out=distances)


class MarkovTransitionField(ImageEncoder):
    """The Markov transition field of Wang and Oates (2015).

    Pixel (i, j) is the window's probability of a step from the bin of sample i to that of sample j.

    Parameters
    ----------
    channel : int, optional
        The one channel to encode, counted from 0. By default each channel gives a plane.
    n_bins : int
        The number of quantile bins.
    """

    def __init__(self, channel: int | None = None, n_bins: int = 8) -> None:
        super().__init__(channel)
        self.n_bins = n_bins

    def limits(self) -> tuple[float, float]:
        return (0.0, 1.0)

    def _encode(self, windows: np.ndarray) -> np.ndarray:
        length = windows.shape[-1]
        require_whole("n_bins", self.n_bins, 2, length)
        series = windows.reshape(-1, length)
        edges = np.percentile(series, np.linspace(0, 100, self.n_bins + 1)[1:-1], axis=1)
        bins = (series > edges[..., np.newaxis]).sum(axis=0)
        each = np.arange(len(series))[:, np.newaxis]
        steps = np.zeros((len(series), self.n_bins, self.n_bins), np.float32)
        np.add.at(steps, (each, bins[:, :-1], bins[:, 1:]), 1)
        chances = steps / np.maximum(steps.sum(axis=2, keepdims=True), 1)
        row_of_bin = np.take_along_axis(chances, bins[:, np.newaxis], axis=2)
        return row_of_bin[each, bins].reshape(*windows.shape, length)


def _registered(encoder: ImageEncoder, channels: int = 1) -> Encoder:
    return Encoder(encoder.transform, WINDOW, channels, "vibration", encoder.limits())


ENCODERS = {
    "mgadf": _registered(MGADF(), channels=3),
    "gadf": _registered(GADF()),
    "gasf": _registered(GASF()),
    "mtf": _registered(MarkovTransitionField()),
    "recurrence": _registered(RecurrencePlot()),
}

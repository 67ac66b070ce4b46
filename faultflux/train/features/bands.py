"""Features by frequency band, of any channels: band levels, coherence between channels, and impulsiveness.

Only frequencies below `top`, a share of the sample rate, are used, so that a recording that was resampled
gives the same features.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import fft

from faultflux.assessment.features import NoveltyRole
from faultflux.train.features.group import FeatureGroup

TINY = 1e-20
LEVEL_GROUPS = 4  # that `band_features` gives first
_MOST_BANDS = 96  # of a channel
_BAND_BUDGET = 768  # of all channels together
_MOST_PAIRS = 6
_WARP = 0.08  # bands are even below this share of the top frequency, and grow with frequency above


def band_edges(bins: int, bands: int) -> np.ndarray:
    """At most `bands` + 1 rising indices from 0 to `bins`."""
    warped = np.expm1(np.linspace(0, np.log1p(1 / _WARP), bands + 1)) * _WARP
    return np.unique(np.rint(warped * bins).astype(int))


def band_means(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.add.reduceat(values[..., : edges[-1]], edges[:-1], axis=-1) / np.diff(edges).astype(np.float32)


def power(values: np.ndarray) -> np.ndarray:
    return values.real**2 + values.imag**2


def _taper(samples: int) -> np.ndarray:
    return np.sin(np.pi * (np.arange(samples, dtype=np.float32) + 0.5) / samples)


def band_features(
    names: Sequence[str], windows: np.ndarray, rate: float, top: float, bands: int = _MOST_BANDS
) -> Iterator[FeatureGroup]:
    """The features of (n, channels, samples)."""
    channels, samples = windows.shape[1:]
    bins, step = max(1, int(top * samples)), rate / samples
    centred = windows - windows.mean(axis=-1, keepdims=True)
    spectrum = fft.rfft(centred * _taper(samples))[..., 1 : bins + 1] / np.float32(samples)
    density = power(spectrum) + TINY

    def named(kind: str, edges: np.ndarray, of: Sequence[str] = names) -> list[str]:
        spans = [f"{(low + 0.5) * step:.0f} to {(high + 0.5) * step:.0f} Hz" for low, high in pairs(edges)]
        return [f"{name}: {kind}, {span}" for name in of for span in spans]

    level = np.sqrt(density.sum(axis=-1))
    yield FeatureGroup([f"{name}: level" for name in names], level, NoveltyRole.SIZE)
    typical = np.exp(np.log(band_means(density, band_edges(bins, 12))).mean(axis=(1, 2), keepdims=True))
    yield FeatureGroup([f"{names[0]}{' and others' * (channels > 1)}: typical band level"], np.sqrt(typical))
    bands = max(4, min(bands, _BAND_BUDGET // channels))
    for kind, count in (("band level", bands), ("wide band level", bands // 4)):
        edges = band_edges(bins, count)
        yield FeatureGroup(named(kind, edges), np.sqrt(band_means(density, edges) / typical))

    first = np.arange(min(channels - (channels < 3), _MOST_PAIRS))
    second, edges = (first + 1) % channels, band_edges(bins, max(2, bands // 3))
    amplitude = np.sqrt(band_means(density, edges))
    coherence = band_means(spectrum[:, first] * spectrum[:, second].conj(), edges)
    coherence /= amplitude[:, first] * amplitude[:, second]
    between = [f"{names[one]} with {names[other]}" for one, other in zip(first, second)]
    yield FeatureGroup(named("coherence in phase", edges, between), coherence.real)
    yield FeatureGroup(named("coherence in quadrature", edges, between), coherence.imag)

    whole = fft.rfft(centred)[..., 1 : bins + 1]
    for edges in [np.array([0, bins]), *pairs(band_edges(bins, 4))]:
        low, high = edges
        envelope = power(fft.ifft(whole[..., low:high], fft.next_fast_len(2 * (high - low)))) + TINY
        envelope /= envelope.mean(axis=-1, keepdims=True)
        yield FeatureGroup(named("impulsiveness", edges), (envelope**2).mean(axis=-1))
        if high - low >= 16:
            beats = band_edges((high - low) // 2, max(2, bands // 12))
            modulation = band_means(power(fft.rfft(envelope - 1)[..., 1:]), beats)
            yield FeatureGroup(
                named("envelope", beats, named("band", edges)), np.sqrt(modulation) / (high - low)
            )


def pairs(edges: np.ndarray) -> np.ndarray:
    return np.column_stack([edges[:-1], edges[1:]])

"""The phases of a space vector's harmonics, which tell a fault's own size from the gain of a drive.

The current loop scales and delays each line by its frequency. A fault that stands still in the stator has
several lines, so their phases against each other show what the loop did. Harmonics are counted from the
fundamental: +6 is the 7th, and -2 the negative sequence.
"""

from collections.abc import Iterator

import numpy as np
from scipy import fft

from faultflux.assessment.features import NoveltyRole, Topic
from faultflux.train.features.bands import TINY, power
from faultflux.train.features.group import FeatureGroup, real_and_imaginary

HIGHEST = 18
_HEALTHY = np.array([-18, -12, 12, 18])  # beside ±6
# Moving a fault round the stator turns those that are 2 more than a multiple of 6 one way, and the rest back.
_UNBALANCED = np.array([2, -2, -4, 4, 8, -8, -10, 10, 14, -14, -16, 16])
_REFERENCES = (2, -2, -8)  # the strongest, as a rule
_BANDS = (0.1, 0.5, 1, 2, 4, 8)  # their edges, in supply frequencies on either side of the fundamental


def harmonic_phases(name: str, line: np.ndarray, pairs: int) -> Iterator[FeatureGroup]:
    """From (windows, orders) phasors, whose middle one is the fundamental's."""
    most = line.shape[1] // 2

    def lines(harmonics: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[str]]:
        held = harmonics[abs(harmonics) * pairs <= most]
        return held, line[:, most + pairs * held], [f"{name}: order {pairs * (1 + each)}" for each in held]

    _, values, names = lines(_HEALTHY)
    yield real_and_imaginary(names, values, topic=Topic.PHASOR)
    held, values, names = lines(_UNBALANCED)
    values = np.where(held % 6 == 2, values, values.conj())
    for place in np.flatnonzero(np.isin(held, _REFERENCES)):
        others, reference = np.arange(len(held)) != place, values[:, place, None]
        against = [f"{each} against order {pairs * (1 + held[place])}" for each in np.array(names)[others]]
        turned = values[:, others] * reference.conj() / (abs(reference) + TINY)
        yield real_and_imaginary(against, turned, role=NoveltyRole.NOISE)
    # A speed loop or an observer acts on the ripple along the current, and not across it.
    upper, lower = values[:, held > 0], values[:, held < 0]
    for axis, sign in (("along", 1), ("across", -1)):
        ripple = [f"{name} {axis} the fundamental: order {pairs * each}" for each in held[held > 0]]
        yield FeatureGroup(ripple, abs(upper + sign * lower), NoveltyRole.NOISE)


def between_orders(name: str, rest: np.ndarray, supply: np.ndarray) -> FeatureGroup:
    """Levels of the ripple that no order accounts for. A machine with other poles has its lines there.

    `supply` is each window's frequency, over the sample rate.
    """
    samples = rest.shape[-1]
    density = power(fft.fft(rest * np.hanning(samples).astype(np.float32))) / samples**2
    band = np.searchsorted(_BANDS, abs(fft.fftfreq(samples)) / supply[:, None])
    levels = [np.sqrt((density * (band == place)).sum(axis=1)) for place in range(1, len(_BANDS))]
    names = [f"{name}: between the orders, to {edge:g} supply frequencies" for edge in _BANDS[1:]]
    return FeatureGroup(names, np.column_stack(levels), NoveltyRole.NOISE, topic=Topic.BETWEEN)

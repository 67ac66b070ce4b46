"""The features for a dataset's own windows, and for recordings that hold less than those."""

import dataclasses
import math

from faultflux.assessment.sampling import thin_evenly
from faultflux.datasets.resampling import FLAT, flat_band
from faultflux.datasets.signals import MAIN_SIGNALS
from faultflux.datasets.windows import Windows
from faultflux.train.features.extractor import (
    ELECTRICAL,
    HARMONIC_PHASES,
    MATCHED_PROBES,
    MIXED_POLES,
    MOST_POLE_PAIRS,
    RIPPLE_LEVELS,
    DriveFeatures,
    count_pole_pairs,
)

_SLOWER = (4, 10)  # a recording may be sampled this many times slower than the training data
_SHORTER = 4  # or be this many times shorter than a window
_MOST_COMMON_PAIRS = 24  # with more, the orders would hold few harmonics
_FEWEST_BINS = 16  # in the spectrum of a window


def main_features(windows: Windows, pole_pairs: int = 0) -> DriveFeatures:
    """All the signals, in full. Pole pairs that are not given are the study's, or else are counted.

    Of several machines they are a common multiple, so that the orders hold the lines of each.
    """
    cut, study = windows.windowing, windows.study or {}
    stated = [
        each.get("machines") or [each.get("machine_parameters", {})] for each in windows.studies if each
    ]
    of_each = {machine.get("rotor", {}).get("poles", 0) // 2 for own in stated for machine in own} or {0}
    common = math.lcm(*of_each)
    pairs = pole_pairs or min(common if common <= _MOST_COMMON_PAIRS else max(of_each), MOST_POLE_PAIRS)
    pairs = pairs or count_pole_pairs(cut.by_signal(thin_evenly(windows, 32).read()))
    top = flat_band(cut.bandwidth) if cut.bandwidth else FLAT * cut.sample_rate
    # Only simulated lines are known to sum to zero; in a recording, their sum may be the fault.
    additions: tuple[str, ...] = (HARMONIC_PHASES,)
    additions += (MATCHED_PROBES, RIPPLE_LEVELS) * ("drive" in study) + (MIXED_POLES,) * (len(of_each) > 1)
    return DriveFeatures(tuple(cut.signals.values()), cut.length, cut.sample_rate, top, pairs, additions)


def spare_features(main: DriveFeatures, shorter: bool = True) -> list[DriveFeatures]:
    """For recordings with fewer signals, for those sampled slower, and with `shorter` for short ones."""
    alone = [(part,) for part in main.parts if part.signal in MAIN_SIGNALS or len(main.parts) == 1]
    drive = tuple(part for part in main.parts if part.signal in ("current", "voltage", "angle", "speed"))
    electrical = tuple(part for part in main.parts if part.signal in ELECTRICAL)
    electrical = electrical if len(electrical) > 1 else ()
    subsets = dict.fromkeys(parts for parts in (drive, electrical, *alone) if parts and parts != main.parts)
    spare = [dataclasses.replace(main, parts=parts) for parts in subsets]
    for parts in alone:
        lesser = [dataclasses.replace(main, parts=parts, top=main.top / factor) for factor in _SLOWER]
        lesser += [dataclasses.replace(main, parts=parts, length=main.length // _SHORTER)] * shorter
        spare += [one for one in lesser if one.top * one.length / one.sample_rate >= _FEWEST_BINS]
    return spare

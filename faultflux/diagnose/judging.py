"""One recording's signals to an assessment: the accepted input that suits it, resampling, and windows."""

from collections.abc import Mapping

import numpy as np

from faultflux.assessment.assessor import Assessment
from faultflux.assessment.sampling import MOST_WINDOWS
from faultflux.datasets.resampling import common_rate, resample_signal
from faultflux.errors import InputError
from faultflux.train.accepted_inputs import AcceptedInput, accepted_inputs
from faultflux.train.model_folder import TrainedModel

_LARGEST = 1e12  # a larger value overflows in single precision once it is squared twice


def judge(
    trained: TrainedModel, signals: Mapping[str, np.ndarray], rate: float
) -> tuple[Assessment, AcceptedInput]:
    """`signals` are (samples, channels) in the model's units. They must hold an input that it accepts."""
    present = [each for each in accepted_inputs(trained) if each.signals <= signals.keys()]
    fast_enough = [each for each in present if rate >= each.least_rate]
    if not fast_enough:
        slowest = min(present, key=lambda each: each.slowest)
        reason = f"sampled at {rate:g} Hz, but the model needs {slowest.slowest:g}"
        return Assessment(None, reason=reason), slowest
    if max(abs(values).max(initial=0) for values in signals.values()) > _LARGEST:
        return Assessment(None, reason=f"holds values over {_LARGEST:g}"), fast_enough[0]
    seconds = min(map(len, signals.values())) / rate
    if seconds < (shortest := min(each.seconds for each in fast_enough)):
        raise InputError(f"has {seconds:.3g} s of signal, but the model needs {shortest:.2g} s")
    cut = trained.settings.windowing
    own_bandwidth = common_rate([rate], cut.sample_rate)[1]
    if bandwidths := [bandwidth for bandwidth in (own_bandwidth, cut.bandwidth) if bandwidth]:
        resampled = {
            n: resample_signal(n, v, rate, cut.sample_rate, min(bandwidths)) for n, v in signals.items()
        }
    else:
        resampled = dict(signals)
    samples = min(map(len, resampled.values()))
    accepted = next((each for each in fast_enough if each.length <= samples), None)
    if accepted is None:
        raise InputError(f"has {seconds:.3g} s of signal, too little for a window once it is resampled")
    length = accepted.length
    count = min(2 * (samples - length) // length + 1, MOST_WINDOWS)
    places = np.linspace(0, samples - length, count).astype(int)[:, None] + np.arange(length)
    windows = {
        part.signal: np.ascontiguousarray(resampled[part.signal][places].swapaxes(1, 2), np.float32)
        for part in accepted.parts
    }
    if accepted.assessor and accepted.assessor.classifier:
        return accepted.assessor.assess(windows), accepted
    probabilities = trained.predict_proba(np.concatenate(list(windows.values()), axis=1))
    if accepted.assessor:
        return accepted.assessor.assess(windows, probabilities), accepted
    return Assessment(probabilities.mean(axis=0)), accepted

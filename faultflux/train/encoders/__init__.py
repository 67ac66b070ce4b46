"""The images of Li et al., Complex & Intelligent Systems 2022, DOI 10.1007/s40747-022-00764-z.

Each takes windows (n, channels, length), as a NumPy array or a torch tensor on any device, and returns
(n, planes, height, width) of the same kind. Every channel gives its own plane, or three of colour. Beside
them is the image of the d and q ripple, which takes three phases together.
"""

import functools

from faultflux.train.encoders.autocorrelation import (
    autocorrelation_image,
    density,
    density_factors,
    fixed_autocorrelation_image,
    fixed_density,
    fixed_density_factors,
)
from faultflux.train.encoders.dq_ripple import dq_ripple, dq_ripple_factors, dq_ripple_image
from faultflux.train.encoders.sample_array import array_image
from faultflux.train.encoders.swt import raw_swt_image, swt_frequencies, swt_image, synchrosqueeze
from faultflux.train.registry import Encoder

__all__ = [
    "array_image",
    "autocorrelation_image",
    "density",
    "dq_ripple",
    "dq_ripple_image",
    "fixed_autocorrelation_image",
    "fixed_density",
    "raw_swt_image",
    "swt_frequencies",
    "swt_image",
    "synchrosqueeze",
]

_in_onnx = functools.partial(Encoder, takes_tensors=True, fits_onnx=True)
_of_density = functools.partial(_in_onnx, window=500, directions=96, whitening_floor=1e-7, rotation=0.25)

ENCODERS = {
    "dq-ripple": _in_onnx(
        dq_ripple_image,
        500,
        3,
        span=(-4.0, 4.0),
        keeps_amplitude=True,
        factors=dq_ripple_factors,
        directions=32,
        whitening_floor=1e-7,
        noise=0.04,
    ),
    "autocorrelation": _of_density(autocorrelation_image, factors=density_factors),
    "autocorrelation-fixed": _of_density(
        fixed_autocorrelation_image, factors=fixed_density_factors, keeps_amplitude=True
    ),
    "array": _in_onnx(array_image, 750, span=(-3.0, 3.0), keeps_amplitude=True),
    "swt": Encoder(swt_image, 750, takes_tensors=True),
    "swt-raw": Encoder(raw_swt_image, 750, span=(0.0, 255.0), takes_tensors=True),
}

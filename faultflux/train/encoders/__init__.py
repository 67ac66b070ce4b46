"""The images of Li et al., Complex & Intelligent Systems 2022, DOI 10.1007/s40747-022-00764-z.

Each takes windows (n, channels, length), as a NumPy array or a torch tensor on any device, and returns
(n, planes, height, width) of the same kind. Every channel gives its own plane, or three of colour.
"""

from faultflux.train.encoders.autocorrelation import (
    autocorrelation_image,
    density,
    fixed_autocorrelation_image,
    fixed_density,
)
from faultflux.train.encoders.sample_array import array_image
from faultflux.train.encoders.swt import raw_swt_image, swt_frequencies, swt_image, synchrosqueeze
from faultflux.train.registry import Encoder

__all__ = [
    "array_image",
    "autocorrelation_image",
    "density",
    "fixed_autocorrelation_image",
    "fixed_density",
    "raw_swt_image",
    "swt_frequencies",
    "swt_image",
    "synchrosqueeze",
]

ENCODERS = {
    "autocorrelation": Encoder(autocorrelation_image, 500, takes_tensors=True, factor=density),
    "autocorrelation-fixed": Encoder(
        fixed_autocorrelation_image, 500, takes_tensors=True, keeps_amplitude=True, factor=fixed_density
    ),
    "array": Encoder(array_image, 750, span=(-3.0, 3.0), takes_tensors=True, keeps_amplitude=True),
    "swt": Encoder(swt_image, 750, takes_tensors=True),
    "swt-raw": Encoder(raw_swt_image, 750, span=(0.0, 255.0), takes_tensors=True),
}

"""Encoded images to the 8-bit gray levels that the texture descriptors take."""

import numpy as np
from numpy.typing import ArrayLike

from faultflux.errors import InputError
from faultflux.kernels import kernel
from faultflux.train.mgadf.checks import checked_images
from faultflux.train.mgadf.estimators import StatelessTransformer

BT601 = (0.299, 0.587, 0.114)  # the weights of red, green and blue


@kernel(nogil=True)
def _mix(gray: np.ndarray, planes: np.ndarray, gains: np.ndarray, offset: np.float32) -> bool:
    """Round offset + Σ gain·plane down into `gray`, and tell whether every pixel is from 0 to 255."""
    total = np.empty(gray.shape[2], np.float32)
    outside = 0
    for image in range(gray.shape[0]):
        for y in range(gray.shape[1]):
            for x in range(len(total)):
                total[x] = offset
            for plane in range(len(gains)):
                for x in range(len(total)):
                    total[x] += gains[plane] * planes[image, plane, y, x]
            for x in range(len(total)):
                outside += not (total[x] >= 0) & (total[x] < 256)
                gray[image, y, x] = np.int32(total[x])
    return outside == 0


class GrayImage(StatelessTransformer):
    """Convert images to 8-bit gray levels. Three planes are mixed into one by ITU-R BT.601.

    Parameters
    ----------
    limits : (float, float)
        The pixel values of black and white. A pixel beyond them is refused.
    per_channel : bool
        Keep any number of planes apart, instead of mixing them.
    """

    def __init__(self, limits: tuple[float, float] = (-1.0, 1.0), per_channel: bool = False) -> None:
        self.limits = limits
        self.per_channel = per_channel

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Convert images of shape (n, planes, rows, columns). The result has the same axes, in uint8."""
        images = np.ascontiguousarray(checked_images(self, X), np.float32)
        if images.ndim != 4 or not (self.per_channel or images.shape[1] in (1, 3)):
            raise InputError(
                "images: need the axes (images, planes, rows, columns), and 1 or 3 planes unless "
                f"per_channel is set, but the shape is {images.shape}"
            )
        black, white = self.limits
        if not black < white:
            raise InputError(f"limits: {self.limits} must rise from black to white")
        weights = np.array(BT601 if images.shape[1] == 3 and not self.per_channel else [1])
        gain = 255 / (white - black)
        planes = images.reshape(-1, len(weights), *images.shape[2:])
        gray = np.empty((len(planes), *images.shape[2:]), np.uint8)
        if not _mix(gray, planes, (gain * weights).astype(np.float32), np.float32(0.5 - gain * black)):
            raise InputError(f"images: some pixels are not within the limits {self.limits}")
        return gray.reshape(len(images), -1, *images.shape[2:])

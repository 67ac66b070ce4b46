"""The encoders that `faultflux train` knows by name, as a first step for the textures."""

import numpy as np

from faultflux.train.mgadf.encoders import ImageEncoder
from faultflux.train.registry import get_encoder


class NamedEncoder(ImageEncoder):
    """Any encoder of `faultflux train`, by name, on windows divided by `deviation`."""

    def __init__(self, name: str, deviation: float = 1.0, channel: int | None = None) -> None:
        super().__init__(channel)
        self.name = name
        self.deviation = deviation

    def limits(self) -> tuple[float, float]:
        return get_encoder(self.name).span

    def _encode(self, windows: np.ndarray) -> np.ndarray:
        images = get_encoder(self.name).encode((windows / self.deviation).astype(np.float32))
        return np.clip(images, *self.limits(), out=images)
